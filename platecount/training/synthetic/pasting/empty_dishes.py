"""The dishes to paste on: clean plates, or else sparse ones with their colonies erased."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from platecount.training.datasets.scaled_plates import ScaledPlate
from platecount.training.synthetic.primitives import rotation
from platecount.training.synthetic.rng import Rng
from platecount_common.arrays import Array
from platecount_common.plate import boxes

ENOUGH = 12
MOST_COVERED = 0.12
HALO_SCALE, HALO_PIXELS = 1.25, 6
TURNS, SHIFTS = 16, 6


def empty_dishes(plates: Sequence[ScaledPlate]) -> list[ScaledPlate]:
    """Every clean plate, made up to `ENOUGH` from the least covered of the others."""
    ranked = sorted(plates, key=_covered)
    clean = sum(not len(plate.boxes) for plate in plates)
    sparse = [plate for plate in ranked if _covered(plate) <= MOST_COVERED] or ranked[:1]
    return [_erased(plate) if len(plate.boxes) else plate for plate in sparse[: max(clean, ENOUGH)]]


def _covered(plate: ScaledPlate) -> float:
    return float(boxes.sizes(plate.boxes).prod(axis=1).sum() / plate.pixels[..., 0].size)


def _erased(plate: ScaledPlate) -> ScaledPlate:
    """Each colony is covered with the bare part of the dish that best continues its surroundings.

    Inpainting would smear a rim or a letter into something like a colony with no label.
    """
    pixels, rng = plate.pixels.copy(), Rng(0)
    grown = np.zeros(pixels.shape[:2], np.uint8)
    centres = boxes.centres(plate.boxes)
    sizes = boxes.sizes(plate.boxes) * HALO_SCALE + 2 * HALO_PIXELS
    for centre, size in zip(centres.tolist(), sizes.tolist(), strict=True):
        cv2.ellipse(grown, (centre, size, 0), 1, cv2.FILLED)
    holes = cv2.connectedComponentsWithStats(grown)[2][1:]
    for left, top, width, height, _ in holes:
        rows = slice(max(top - HALO_PIXELS, 0), top + height + HALO_PIXELS)
        columns = slice(max(left - HALO_PIXELS, 0), left + width + HALO_PIXELS)
        patch, hole = pixels[rows, columns], grown[rows, columns]
        corner = np.array([columns.start, rows.start])
        sources = _sources(plate, grown, corner, hole.shape[::-1], rng)
        source = min(sources, key=lambda pair: _mismatch(patch, hole, *pair))[0].astype(float)
        source += np.median((patch - source)[hole == 0], axis=0)
        cover = cv2.blur(hole.astype(float), (HALO_PIXELS,) * 2)[..., None]
        patch[:] = (patch * (1 - cover) + source * cover).round().clip(0, 255)
    return replace(plate, pixels=pixels, boxes=plate.boxes[:0], classes=plate.classes[:0])


def _sources(
    plate: ScaledPlate, grown: Array, corner: Array, size: tuple[int, ...], rng: Rng
) -> Iterator[tuple[Array, Array]]:
    """Other places, each with its growth: round the dish, where the rim is alike, and nearby."""
    middle = np.array([plate.dish.x, plate.dish.y])
    moves = [(rotation(rng.angle()), np.zeros(2)) for _ in range(TURNS)]
    moves += [(np.eye(2), rng.direction() * max(size)) for _ in range(SHIFTS)]
    for turn, shift in moves:
        matrix = np.column_stack([turn, turn @ (corner - middle) + middle + shift])
        pixels, growth = (
            cv2.warpAffine(image, matrix, size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
            for image in (plate.pixels, grown)
        )
        yield pixels, growth


def _mismatch(patch: Array, hole: Array, source: Array, growth: Array) -> tuple[int, float]:
    """A source that would bring a colony along is the last choice."""
    return int((growth & hole).sum()), float(cv2.absdiff(patch, source)[hole == 0].mean())
