"""The shipped models, on rendered plates that they have not seen."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

import platecount
from benchmarks.trials import stability
from platecount.server.local import local_pipeline
from platecount_common.imaging.overlay import to_jpeg
from platecount_common.plate import boxes
from platecount_common.plate.measurements import PhotoReference
from tests.refusals import refused
from tests.support import about, plate, scene


@pytest.fixture(scope="module")
def usual():
    return platecount.count(plate())


def test_finds_the_colonies_where_they_are(usual):
    counted = usual.colonies[usual.colonies.counted]
    assert (boxes.match(counted.box, scene().boxes, 0.5) >= 0).sum() >= 0.93 * 60
    assert usual.count == pytest.approx(60, abs=3)
    assert (usual.needs_review, usual.dish.shape) == (False, "round")


def test_a_bare_plate_is_a_clean_zero():
    result = platecount.count(plate(0))
    assert (result.count, result.flags) == (0, ())


def test_pinpoints_are_counted_by_the_thousand():
    result = platecount.count(plate(3000, side=2600, diameter=0.4))
    assert result.count == pytest.approx(len(scene(3000, side=2600, diameter=0.4).boxes), rel=0.1)
    assert "too_numerous" in result.flags


def test_a_mould_a_third_of_the_dish_wide_is_one_colony():
    result = platecount.count(plate(1, diameter=30))
    assert result.count == 1
    assert result.colonies.diameter_mm[result.colonies.counted][0] > 15


def test_a_small_dish_in_a_corner_of_a_large_photo(usual):
    frame = cv2.copyMakeBorder(scene().photo, 1500, 200, 2300, 100, cv2.BORDER_REPLICATE)
    result = platecount.count(to_jpeg(frame, 95))
    assert result.count in about(usual.count)
    assert (result.dish.x - 2300, result.dish.y - 1500) == pytest.approx(
        (usual.dish.x, usual.dish.y), abs=15
    )


@pytest.mark.parametrize("tile", stability.TILES)
def test_moving_the_seams_does_not_move_the_count(bundle, usual, tile):
    pipeline = local_pipeline(stability.with_tile(bundle, tile))
    assert pipeline.count(
        PhotoReference(content=plate()), platecount.CountOptions()
    ).count in about(usual.count)


@pytest.mark.parametrize("change", stability.CHANGES)
def test_turning_mirroring_or_halving_does_not_move_the_count(usual, change):
    assert platecount.count(stability.changed(plate(), change)).count in about(usual.count)


def test_a_batch_gives_each_photo_the_result_it_has_alone(usual, tmp_path):
    for number, colonies in enumerate((60, 0, 60)):
        (tmp_path / f"{number}.jpg").write_bytes(plate(colonies))
    first, _, last = platecount.count_many(tmp_path)
    assert first.result.to_dict() == last.result.to_dict() == usual.to_dict()


def desk():
    pixels = np.full((900, 1200, 3), (150, 110, 70), np.uint8)
    cv2.rectangle(pixels, (100, 500), (900, 1000), (40, 40, 45), -1)
    cv2.line(pixels, (700, 100), (1100, 300), (20, 40, 160), 25)
    return pixels


def with_glare():
    return cv2.rectangle(scene().photo.copy(), (350, 350), (750, 600), (255, 255, 255), -1)


@pytest.mark.parametrize(
    ("picture", "flags"),
    [
        (lambda: scene(0, seed=12, film="lawn").photo, {"confluent"}),
        (lambda: scene(40, seed=16, film="streaks").photo, {"confluent"}),
        (lambda: scene(20, seed=16, film="spreader").photo, {"confluent", "unexplained_growth"}),
        (lambda: np.zeros((900, 1200, 3), np.uint8), {"too_dark"}),
        (lambda: scene(0).photo // 20, {"too_dark"}),
        (desk, {"no_dish"}),
        (lambda: scene().photo[350:750, 350:750], {"no_dish"}),
        (lambda: scene().photo[:, 300:], {"dish_cut_off"}),
        (lambda: np.hstack([scene().photo, scene(0).photo]), {"several_dishes"}),
        (lambda: cv2.GaussianBlur(scene().photo, (0, 0), 8), {"blur"}),
        (lambda: cv2.resize(scene().photo, (250, 250)), {"low_resolution"}),
        (with_glare, {"glare"}),
        (lambda: np.full((16, 4000, 3), 128, np.uint8), {"no_dish"}),
    ],
    ids=[
        "lawn",
        "streaks",
        "spreader",
        "black",
        "dim",
        "desk",
        "close-up",
        "cut-off",
        "two-dishes",
        "blurred",
        "tiny",
        "glare",
        "strip",
    ],
)
def test_a_photo_that_cannot_be_trusted_is_flagged(picture, flags):
    assert flags & set(platecount.count(to_jpeg(picture())).flags)


def test_a_bad_file_raises_and_is_named(tmp_path):
    with refused("PHOTO_UNREADABLE", "absent.jpg"):
        platecount.count(tmp_path / "absent.jpg")


def test_counting_loads_neither_torch_nor_telemetry(tmp_path):
    (tmp_path / "plate.jpg").write_bytes(plate())
    script = (
        "import sys, platecount; assert 'numpy' not in sys.modules; platecount.count('plate.jpg');"
        "print([m for m in ('torch', 'grpc', 'openvino_telemetry') if m in sys.modules])"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip()
        == "[]"
    )
