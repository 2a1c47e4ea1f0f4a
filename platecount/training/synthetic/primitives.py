"""The small operations that every layer of the renderer is drawn with."""

import cv2
import numpy as np

from platecount_common.arrays import Array


def rotation(angle: float) -> Array:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin], [sin, cos]])


def colour(*channels: float) -> Array:
    """An RGB value shaped to broadcast over a planar picture."""
    return np.array(channels, np.float32).reshape(3, 1, 1)


def blur(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma) if sigma > 0.25 else values


def ramp(values: Array) -> Array:
    """A soft step from 0 to 1, one unit wide and centred on zero."""
    return np.clip(values + 0.5, 0, 1)


def wide_blur(values: Array, sigma: float) -> Array:
    """Nearly a Gaussian's, at a cost that does not grow with the width."""
    width = max(round(2.45 * sigma), 1) | 1
    return cv2.blur(cv2.blur(values, (width, width)), (width, width))
