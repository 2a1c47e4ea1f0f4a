"""Lifts lone colonies off a labelled photo's agar, and lays them on another's."""

from dataclasses import dataclass

import cv2
import numpy as np

from platecount.training.datasets.photo_labels import PhotoLabels
from platecount.training.synthetic.canvas import Canvas
from platecount.training.synthetic.growth.colonies import CIRCLE, OUTLINE_POINTS
from platecount.training.synthetic.primitives import ramp, rotation
from platecount_common.arrays import Array
from platecount_detector.scaling import Frame

SIDE, CONTEXT = 48, 1.7
"""A cut-out's pixels, and how many of its colony's radii it shows."""
LEAST_RADIUS, MOST_A_PHOTO = 4, 60
_STEPS = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE * 2 - 1
_DISTANCE = np.hypot(_STEPS, _STEPS[:, None]) * CONTEXT


@dataclass(frozen=True, eq=False)
class CutOut:
    change: Array
    """What the colony does to its agar: the light that it adds, or, below 0, the share it takes."""
    radius: float
    """In pixels of the frame that it was cut from."""


def cut_out_colonies(frame: Frame, labels: PhotoLabels) -> list[CutOut]:
    """Those that stand alone on even agar."""
    circles = np.reshape(labels.colonies + labels.undecided, (-1, 3))
    found = []
    for x, y, radius in circles[: len(labels.colonies)]:
        gaps = np.hypot(circles[:, 0] - x, circles[:, 1] - y) - circles[:, 2]
        pixels = radius / float(frame.pixel_size.mean())
        if pixels < LEAST_RADIUS or (gaps < CONTEXT * radius).sum() > 1:
            continue
        side = round(2 * CONTEXT * pixels)
        centre = frame.from_photo(np.array([x, y])) - 0.5
        patch = cv2.getRectSubPix(frame.pixels, (side, side), centre.tolist())
        patch = cv2.resize(patch, (SIDE, SIDE)).astype(np.float32) / 255
        around = patch[(_DISTANCE > 1.4) & (_DISTANCE < CONTEXT)]
        agar = np.maximum(np.median(around, axis=0), 0.02)
        if (
            around.std(axis=0).max()
            < 0.15 * np.abs(patch[_DISTANCE < 0.6] - agar).mean(axis=0).max()
        ):
            change = np.where(patch > agar, patch - agar, patch / agar - 1)
            found.append(CutOut(change * ramp((1.4 - _DISTANCE) * 3)[..., None], pixels))
    return found[:MOST_A_PHOTO]


def paste_colonies(canvas: Canvas, cut_outs: list[CutOut], floor: float, taken: Array) -> Array:
    """Returns their outlines in pixels. Some touch, since that is what is hard to count."""
    rng, placed = canvas.rng, taken
    zoom, strength, touching = (
        rng.log_uniform(0.55, 1.7),
        rng.log_uniform(0.45, 1.2),
        rng.uniform(0, 0.5),
    )
    turn = rotation(rng.angle())
    change = np.zeros((*canvas.shape, 3), np.float32)
    for centre in canvas.spots(round(rng.log_uniform(1, 40)), floor):
        cut_out = cut_outs[rng.integers(len(cut_outs))]
        pixels = max(cut_out.radius * zoom, 3)
        radius = pixels / canvas.scale
        if len(placed) > len(taken) and rng.chance(touching):
            centre = placed[-1, :2] + rng.direction() * (placed[-1, 2] + radius) * rng.uniform(
                0.6, 1
            )
        gaps = np.hypot(*(placed[:, :2] - centre).T) / (placed[:, 2] + radius)
        if (gaps < 0.6).any() or (window := canvas.window(centre, CONTEXT * radius)) is None:
            continue
        matrix = turn * (2 * CONTEXT * pixels / SIDE)
        corner = np.array([window[1].start, window[0].start])
        shift = canvas.to_pixels(centre) - corner - 0.5 - matrix @ np.full(2, (SIDE - 1) / 2)
        there = change[window]
        laid = cv2.warpAffine(cut_out.change, np.column_stack([matrix, shift]), there.shape[1::-1])
        there[:] = np.where(np.abs(laid) > np.abs(there), laid, there)
        placed = np.vstack([placed, [*centre, radius]])
    change = np.moveaxis(change, -1, 0) * strength
    canvas.image += np.where(change > 0, change, np.maximum(change, -1) * canvas.image)
    new = placed[len(taken) :]
    outlines = canvas.to_pixels(new[:, :2])[:, None] + CIRCLE * new[:, 2:, None] * canvas.scale
    return np.asarray(outlines, np.float32).reshape(-1, OUTLINE_POINTS, 2)
