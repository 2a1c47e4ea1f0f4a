import numpy as np
import pytest

from platecount.training.synthetic.scenes import render_overview, render_plate, render_window
from platecount_common.plate import boxes


def test_a_seed_always_gives_the_same_plate():
    first, again, other = (render_plate(seed, (300, 200), 20) for seed in (1, 1, 2))
    assert first.photo.shape == (200, 300, 3)
    assert np.array_equal(first.photo, again.photo) and np.array_equal(
        first.outlines, again.outlines
    )
    assert not np.array_equal(first.photo, other.photo)


@pytest.mark.parametrize("render", [render_window, render_overview])
def test_every_label_lies_on_drawn_growth_within_the_dish(render):
    labelled = 0
    for seed in range(25):
        scene = render(seed, 192)
        columns, rows = boxes.centres(scene.boxes).astype(int).clip(0, 191).T
        large = boxes.widths(scene.boxes) > 8
        assert (scene.maps[:2, rows[large], columns[large]] > 0.1).all()
        labelled += large.sum()
    assert labelled > 100
