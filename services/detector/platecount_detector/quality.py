"""Measures how sharp and how bright a plate's photo is."""

import cv2
import numpy as np

from platecount.core.arrays import Array
from platecount.core.dish import Dish
from platecount_detector.scaling import Frame

SIDE = 600
FINE, COARSE = 0.8, 2.4
STRONGEST_EDGES = 0.004


def measure_quality(frame: Frame, dish: Dish) -> tuple[float, float]:
    """The blur of the sharpest edges, as a share of the dish's diameter, and the brightness."""
    frame = frame.scaled(2 * dish.major / SIDE)
    grey = cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2GRAY)
    inside = np.zeros_like(grey)
    # Short of the edge, where a photo may have been cropped to a perfectly sharp circle.
    outline = dish.from_unit(dish.to_unit(dish.outline()) * 0.97)
    cv2.fillPoly(inside, [frame.from_photo(outline).astype(np.int32)], 1)
    if not inside.any():
        return 1.0, 0.0
    sampled = inside[::2, ::2].astype(bool)
    brightness = (
        np.percentile(frame.pixels[::2, ::2][sampled][::16].max(axis=1), 95) if sampled.any() else 0
    )
    return _edge_spread(grey.astype(np.float32), sampled) / SIDE, float(brightness)


def _edge_spread(grey: Array, sampled: Array) -> float:
    """A step blurred by s has a slope in proportion to 1 / s. Two more blurs of it give s."""
    slopes = []
    for sigma in (FINE, COARSE):
        smooth = cv2.GaussianBlur(grey, (0, 0), sigma)
        slope = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))[::2, ::2][
            sampled
        ]
        slopes.append(float(np.quantile(slope, 1 - STRONGEST_EDGES)) if len(slope) else 0.0)
    ratio = max((slopes[0] / max(slopes[1], 1e-6)) ** 2, 1.001)
    return float(np.sqrt(max((COARSE**2 - ratio * FINE**2) / (ratio - 1), 0)))
