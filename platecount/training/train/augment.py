"""Cheap changes that make one stored scene many."""

import cv2
import numpy as np

from platecount.training.synthetic.rng import Dice
from platecount_common.arrays import Array

LEVELS = np.linspace(0, 1, 256)[:, None]
GREY = np.array([[0.3, 0.59, 0.11]] * 3)


def recolour(photo: Array, dice: Dice) -> Array:
    """Another camera's white balance, exposure, tone curve and saturation, or a grey one's."""
    gains = dice.tint(0.06).ravel() * dice.scale(0.65, 1.1)
    curve = (LEVELS ** dice.scale(0.75, 1.35) * gains * 255 + dice.uniform(0, 8)).clip(0, 255)
    photo = cv2.LUT(photo, curve.astype(np.uint8)[None])
    if dice.chance(0.3):
        saturation = 0 if dice.chance(0.2) else dice.uniform(0.5, 1.3)
        photo = cv2.transform(photo, saturation * np.eye(3) + (1 - saturation) * GREY)
    return np.ascontiguousarray(photo[..., dice.permutation(3)]) if dice.chance(0.08) else photo


def random_crop(dice: Dice, source: int, side: int, zoom: float) -> Array:
    """An affine map from a square scene to a crop: shifted, zoomed, turned and mirrored."""
    matrix = np.diag([dice.sign(), dice.sign()])[:: int(dice.sign())] * zoom
    slack = abs(source - side / zoom) / 2
    centre = source / 2 + np.round(dice.uniform(-slack, slack, 2))
    return np.column_stack([matrix, side / 2 - matrix @ centre])


def warp(image: Array, crop: Array, side: int, border: int = cv2.BORDER_REPLICATE) -> Array:
    # OpenCV addresses pixel centres, and the labels pixel corners.
    centred = crop.copy()
    centred[:, 2] += crop[:, :2].sum(axis=1) / 2 - 0.5
    return cv2.warpAffine(image, centred, (side, side), borderMode=border)
