import cv2
import numpy as np
import pytest

from platecount.training.datasets.scaled_plates import ScaledPlate
from platecount.training.synthetic.pasting.cut_outs import clusters, inspect
from platecount.training.synthetic.pasting.empty_dishes import empty_dishes
from platecount.training.synthetic.pasting.paste import OPACITY, Paster
from platecount.training.synthetic.rng import Rng
from platecount_common.plate import boxes
from platecount_common.plate.dish import ROUND, Dish

AMBER, BLOOD, WHITE = (190, 160, 90), (110, 20, 20), (250, 250, 250)
RADIUS = 12


def plate(centres, agar=AMBER, classes=None, shade=WHITE):
    pixels = np.full((640, 640, 3), agar, np.uint8)
    for centre in centres:
        cv2.circle(pixels, centre, RADIUS, shade, cv2.FILLED)
    box = np.tile(np.reshape(centres, (-1, 2)), 2) + np.array([-1, -1, 1, 1]) * (RADIUS + 2.0)
    classes = np.array(classes or [0] * len(centres), int)
    return ScaledPlate(pixels, box, classes, Dish(ROUND, 320, 320, 310, 310, 0), None)


def true_mask(cluster):
    return (cluster.pixels != cluster.pixels[0, 0]).any(axis=2)


def cut(*plates):
    return [inspect(cluster, true_mask(cluster), 0.9) for cluster in clusters(plates)]


def test_touching_colonies_are_one_cut_out_and_those_at_the_wall_are_left():
    found = cut(plate([(200, 200), (220, 205), (240, 215), (400, 400), (320, 30)]))
    assert sorted(len(each.cluster.boxes) for each in found) == [1, 3]
    assert [each.fault for each in found] == ["", ""]


def test_bad_cuts_are_rejected_with_their_fault():
    (cluster,) = clusters([plate([(300, 300)])])
    mask = true_mask(cluster)
    bitten, wide = mask.copy(), np.roll(mask, 9, axis=0) | np.roll(mask, -9, axis=0) | mask
    bitten[: len(mask) // 2 + 4, len(mask) // 2 - 3 : len(mask) // 2 + 4] = False
    assert inspect(cluster, mask, 0.3).fault == "doubtful"
    assert inspect(cluster, mask & False, 0.9).fault == "misses a colony"
    assert inspect(cluster, wide, 0.9).fault == "spills over"
    assert inspect(cluster, bitten, 0.9).fault == "ragged"
    (bare,) = clusters([plate([(300, 300)], shade=AMBER)])
    assert inspect(bare, mask, 0.9).fault == "only agar"
    cluster.pixels[::3] = 0
    assert inspect(cluster, mask, 0.9).fault == "on a mark"


def test_a_laboratory_with_no_clean_plate_gets_its_sparse_ones_wiped():
    (dish,) = empty_dishes([plate([(200, 200), (320, 320), (420, 300), (430, 318)])])
    assert len(dish.boxes) == 0
    assert np.abs(dish.pixels.astype(int) - AMBER).max() <= 2


@pytest.mark.parametrize("seed", range(8))
def test_pasted_plates_follow_the_papers_rules(seed):
    places = [(200, 200), (300, 200), (400, 200)]
    sources = plate(places, classes=[0, 1, 2]), plate(places, BLOOD, [3, 3, 3])
    pasted = Paster(cut(*sources), [plate([])]).plate(Rng(seed))
    assert 1 <= len(pasted.boxes) <= 100
    assert set(pasted.classes) <= {0, 1, 2}, "what grew on blood agar does not suit amber"
    assert len(set(pasted.classes)) <= 2
    assert len(boxes.overlaps(pasted.boxes, pasted.boxes)[0]) == len(pasted.boxes)
    x, y = boxes.centres(pasted.boxes).astype(int).T
    expected = OPACITY * np.array(WHITE) + (1 - OPACITY) * np.array(AMBER)
    assert np.abs(pasted.pixels[y, x] - expected).max() <= 2
    assert pasted.dish.relative_radius(boxes.centres(pasted.boxes)).max() < 0.9
