"""Cheap changes that make one stored scene many."""

import cv2
import numpy as np

from platecount.training.synthetic.rng import Rng
from platecount_common.arrays import Array

LEVELS = np.linspace(0, 1, 256)[:, None]
GREY = np.array([[0.3, 0.59, 0.11]] * 3)


def recolour(photo: Array, rng: Rng) -> Array:
    """Another camera's white balance, exposure, tone curve and saturation, or a grey one's."""
    gains = rng.tint(0.06).ravel() * rng.log_uniform(0.65, 1.1)
    curve = (LEVELS ** rng.log_uniform(0.75, 1.35) * gains * 255 + rng.uniform(0, 8)).clip(0, 255)
    photo = cv2.LUT(photo, curve.astype(np.uint8)[None])
    if rng.chance(0.3):
        saturation = 0 if rng.chance(0.2) else rng.uniform(0.5, 1.3)
        photo = cv2.transform(photo, saturation * np.eye(3) + (1 - saturation) * GREY)
    return np.ascontiguousarray(photo[..., rng.permutation(3)]) if rng.chance(0.08) else photo


def random_crop(rng: Rng, source: int, side: int, zoom: float) -> Array:
    """An affine map from a square scene to a crop: shifted, zoomed, turned and mirrored."""
    matrix = np.diag([rng.sign(), rng.sign()])[:: int(rng.sign())] * zoom
    slack = abs(source - side / zoom) / 2
    centre = source / 2 + np.round(rng.uniform(-slack, slack, 2))
    return np.column_stack([matrix, side / 2 - matrix @ centre])


def warp(image: Array, crop: Array, side: int, border: int = cv2.BORDER_REPLICATE) -> Array:
    # OpenCV addresses pixel centres, and the labels pixel corners.
    centred = crop.copy()
    centred[:, 2] += crop[:, :2].sum(axis=1) / 2 - 0.5
    return cv2.warpAffine(image, centred, (side, side), borderMode=border)
