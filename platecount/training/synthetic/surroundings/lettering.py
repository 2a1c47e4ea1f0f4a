"""Bitmaps of print, codes and handwriting."""

import string

import cv2
import numpy as np

from platecount.training.synthetic.rng import Dice
from platecount_common.arrays import Array

CHARACTERS = list(string.ascii_uppercase + string.digits * 4 + "aeobdgpq" * 2 + "..::--  ")


def text(dice: Dice, length: int, weight: int = 2) -> Array:
    bitmap = np.zeros((40, 22 * length + 8), np.uint8)
    words = "".join(dice.choice(CHARACTERS, length))
    cv2.putText(bitmap, words, (4, 31), cv2.FONT_HERSHEY_SIMPLEX, 1.1, 255, weight, cv2.LINE_AA)
    return bitmap


def paragraph(dice: Dice) -> Array:
    length, weight = dice.whole(6, 20), dice.whole(1, 2)
    return np.vstack([text(dice, length, weight) for _ in range(dice.whole(1, 4))])


def dot_matrix(dice: Dice, lines: Array) -> Array:
    """Print as an inkjet lays it: round dots on an unsteady grid, some of them astray."""
    shrink, pitch = dice.uniform(0.26, 0.45), 8
    cells = cv2.resize(lines, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    inked = (cells > 100) | (dice.random(cells.shape) < 0.002)
    centres = (np.argwhere(inked) + 0.5) * pitch
    centres += dice.normal(0, dice.uniform(0.2, 1.2), centres.shape)
    bitmap = np.zeros((cells.shape[0] * pitch, cells.shape[1] * pitch), np.uint8)
    rows, columns = np.clip(centres, 0, np.array(bitmap.shape) - 1).astype(int).T
    bitmap[rows, columns] = 255
    dot = int(dice.choice([5, 7, 7, 9, 9]))
    return cv2.dilate(bitmap, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (dot, dot)))


def code(dice: Dice) -> Array:
    """A matrix code or a barcode."""
    side = dice.whole(12, 24)
    cells, size = ((side, side), (96, 96)) if dice.chance(0.6) else ((1, 60), (240, 80))
    modules = (dice.random(cells) < 0.55).astype(np.uint8) * 255
    return cv2.resize(modules, size, interpolation=cv2.INTER_NEAREST)


def scrawl(dice: Dice) -> Array:
    """One path of a pen, about a unit across: a loop, a hook, a bar or a dash."""
    if dice.chance(0.35):
        turn = dice.angle() + np.linspace(0, dice.uniform(4, 7.5), 24)
        path = np.column_stack([np.cos(turn), np.sin(turn)]) * dice.uniform(0.15, 0.5, 2)
        return np.vstack([path, path[-1] + dice.normal(0, 0.3, 2)])
    knots = dice.uniform(-0.5, 0.5, (dice.whole(2, 6), 2))
    return cv2.resize(knots, (2, 24), interpolation=cv2.INTER_CUBIC)
