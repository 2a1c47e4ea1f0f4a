"""Bitmaps of print, codes and handwriting."""

import string

import cv2
import numpy as np

from platecount.training.synthetic.rng import Rng
from platecount_common.arrays import Array

CHARACTERS = list(string.ascii_uppercase + string.digits * 4 + "aeobdgpq" * 2 + "..::--  ")


def text(rng: Rng, length: int, weight: int = 2) -> Array:
    bitmap = np.zeros((40, 22 * length + 8), np.uint8)
    words = "".join(rng.choice(CHARACTERS, length))
    cv2.putText(bitmap, words, (4, 31), cv2.FONT_HERSHEY_SIMPLEX, 1.1, 255, weight, cv2.LINE_AA)
    return bitmap


def paragraph(rng: Rng) -> Array:
    length, weight = rng.integer(6, 20), rng.integer(1, 2)
    return np.vstack([text(rng, length, weight) for _ in range(rng.integer(1, 4))])


def dot_matrix(rng: Rng, lines: Array) -> Array:
    """Print as an inkjet lays it: round dots on an unsteady grid, some of them astray."""
    shrink, pitch = rng.uniform(0.26, 0.45), 8
    cells = cv2.resize(lines, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    inked = (cells > 100) | (rng.random(cells.shape) < 0.002)
    centres = (np.argwhere(inked) + 0.5) * pitch
    centres += rng.normal(0, rng.uniform(0.2, 1.2), centres.shape)
    bitmap = np.zeros((cells.shape[0] * pitch, cells.shape[1] * pitch), np.uint8)
    rows, columns = np.clip(centres, 0, np.array(bitmap.shape) - 1).astype(int).T
    bitmap[rows, columns] = 255
    dot = int(rng.choice([5, 7, 7, 9, 9]))
    return cv2.dilate(bitmap, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (dot, dot)))


def code(rng: Rng) -> Array:
    """A matrix code or a barcode."""
    side = rng.integer(12, 24)
    cells, size = ((side, side), (96, 96)) if rng.chance(0.6) else ((1, 60), (240, 80))
    modules = (rng.random(cells) < 0.55).astype(np.uint8) * 255
    return cv2.resize(modules, size, interpolation=cv2.INTER_NEAREST)


def scrawl(rng: Rng) -> Array:
    """One path of a pen, about a unit across: a loop, a hook, a bar or a dash."""
    if rng.chance(0.35):
        turn = rng.angle() + np.linspace(0, rng.uniform(4, 7.5), 24)
        path = np.column_stack([np.cos(turn), np.sin(turn)]) * rng.uniform(0.15, 0.5, 2)
        return np.vstack([path, path[-1] + rng.normal(0, 0.3, 2)])
    knots = rng.uniform(-0.5, 0.5, (rng.integer(2, 6), 2))
    return cv2.resize(knots, (2, 24), interpolation=cv2.INTER_CUBIC)
