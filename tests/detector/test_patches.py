import numpy as np
import pytest

from platecount_detector.patches import SIDE, cut_patches
from platecount_detector.scaling import Frame


@pytest.mark.parametrize("side", [12, 60, 300])
def test_a_patch_shows_its_object_in_the_middle_at_the_stated_scale(side):
    pixels = np.zeros((900, 1000, 3), np.uint8)
    pixels[300 : 300 + side, 400 : 400 + side] = 255
    frame = Frame(pixels, np.array([50.0, 70.0]), np.full(2, 2.0))
    patches = cut_patches(frame, frame.to_photo(np.array([[400, 300, 400 + side, 300 + side]])))
    cover = patches.pixels[0, ..., 0] / 255
    pixel = (patches.box[0, 2] - patches.box[0, 0]) / SIDE
    assert np.sqrt(cover.sum()) * pixel == pytest.approx(2 * side, rel=0.03)
    assert (cover.sum(axis=0) * np.arange(SIDE)).sum() / cover.sum() == pytest.approx(15.5, abs=0.2)
