import numpy as np

from platecount.training.datasets.photo_labels import labelled_photos
from platecount.training.synthetic.plate import MAPS, REAL
from platecount.training.synthetic.real_scenes import RealScenes
from platecount.training.synthetic.rng import Rng
from tests.training.labelled_photos import labels_of, write_labelled_photo


def test_a_photos_colonies_and_pasted_ones_are_labelled_where_they_show(tmp_path):
    photo = write_labelled_photo(tmp_path, 18, "trained on")
    scenes, rng = RealScenes(labelled_photos([photo], tmp_path / "labels")), Rng(0)
    assert scenes.plates[0].cut_outs
    contrasts = []
    for _ in range(40):
        scene = scenes.window(rng, 256)
        for outline in scene.outlines[scene.species == REAL]:
            centre = outline.mean(axis=0)
            points = np.vstack([centre, centre + 1.5 * (outline[::8] - centre)]).clip(0, 255)
            levels = scene.photo[*points.astype(int).T[::-1]].astype(int)
            contrasts.append(np.abs(levels[0] - np.median(levels[1:], axis=0)).max())
    assert len(contrasts) > 50
    assert np.percentile(contrasts, 10) > 8


def test_what_was_not_labelled_is_undecided_and_no_negative(tmp_path):
    photo = write_labelled_photo(tmp_path, 18, "trained on")
    scenes = RealScenes({photo: labels_of(18, colonies=[], labelled_within=[])})
    scene = scenes.overview(Rng(1), 256)
    on_dish = scene.maps[MAPS.index("dish")] > 0.5
    assert on_dish.any() and scene.maps[MAPS.index("undecided")][on_dish].mean() > 0.98
