import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platecount_common.plate import boxes
from platecount_common.plate.measurements import Candidates
from platecount_detector.scaling import Frame
from platecount_detector.search import search
from platecount_detector.tiling import STRIDE, detect_tiled, spans, suppress, widest_whole


def exact_model(tiles):
    """Finds every blob, in each colour plane on its own, however little of it a tile shows."""
    found = []
    for tile in tiles:
        stats = np.vstack(
            [
                cv2.connectedComponentsWithStats((plane > 127).astype("B"))[2][1:]
                for plane in cv2.split(tile)
            ]
        )
        box = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]).astype(np.float32)
        found.append(Candidates(box, np.full((len(box), 1), 0.9, np.float32)))
    return found


def scatter(seed, width, height, widest):
    generator, pixels = np.random.default_rng(seed), np.zeros((height, width, 3), np.uint8)
    for side in np.minimum(generator.integers(2, widest + 1, 300), min(width, height) - 4):
        x, y = generator.integers(1, width - side - 1), generator.integers(1, height - side - 1)
        if not pixels[y - 1 : y + side + 1, x - 1 : x + side + 1].any():
            pixels[y : y + side, x : x + side, 0] = 255
    return pixels


def as_set(candidates):
    return sorted(map(tuple, candidates.box.tolist()))


@given(
    st.integers(0, 10_000),
    st.integers(40, 700),
    st.integers(40, 700),
    st.integers(1, 3),
    st.integers(1, 8),
)
def test_tiled_equals_untiled(seed, width, height, overlap_cells, more_cells):
    overlap = overlap_cells * STRIDE
    pixels = scatter(seed, width, height, widest_whole(overlap) - 2)
    tiled = suppress(detect_tiled(pixels, exact_model, overlap + more_cells * STRIDE, overlap), 0.5)
    assert as_set(tiled) == as_set(exact_model(pixels[None])[0])


@given(st.integers(1, 5000), st.integers(1, 5), st.integers(1, 30))
def test_tiles_cover_the_length_and_each_point_has_one_owner(length, overlap_cells, more_cells):
    overlap, tile = overlap_cells * STRIDE, (overlap_cells + more_cells) * STRIDE
    parts = spans(length, tile, overlap)
    assert parts[-1].start + parts[-1].size >= length
    assert all(part.size <= tile and part.start % STRIDE == 0 for part in parts)
    assert [part.owns_to for part in parts[:-1]] == [part.owns_from for part in parts[1:]]


def test_an_impossible_tile_is_quoted_in_the_error():
    with pytest.raises(ValueError, match="tile 100"):
        spans(500, 100, 64)


@pytest.mark.parametrize("side", [100, 140, 152, 156, 200, 400, 620])
def test_a_mould_on_the_seams_is_found_once_and_so_is_a_colony_on_it(bundle, side):
    pixels = np.zeros((1280, 1280, 3), np.uint8)
    start = 640 - side // 2
    pixels[start : start + side, start : start + side, 0] = 255
    pixels[632:648, 632:648, 1] = 255
    settings = bundle.settings.search.model_copy(update={"tile": 480})
    found = search(Frame(pixels, np.zeros(2), np.ones(2)), exact_model, settings)
    assert sorted(boxes.widths(found.box)) == pytest.approx([16, side], abs=4)


def test_thousands_of_objects_are_all_kept():
    pixels = np.zeros((640, 640, 3), np.uint8)
    pixels[3::8, 3::8, 0] = 255
    assert len(suppress(detect_tiled(pixels, exact_model, 256, 32), 0.5)) == 6400


def test_a_suppressed_box_suppresses_nothing():
    box = np.array([[0, 0, 10, 10], [3, 0, 13, 10], [6, 0, 16, 10]], np.float32)
    assert suppress(Candidates(box, np.array([[0.9], [0.8], [0.7]])), 0.5).box[:, 0].tolist() == [
        0,
        6,
    ]
