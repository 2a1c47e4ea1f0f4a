"""Everyday names for colours."""

import cv2
import numpy as np

from platecount_common.arrays import Array


def _convert(rgb: Array, code: int) -> Array:
    if not len(rgb):
        return np.zeros((0, 3), np.float32)
    return np.asarray(cv2.cvtColor(rgb[None].astype(np.float32) / 255, code)[0])


def to_lab(rgb: Array) -> Array:
    return _convert(rgb, cv2.COLOR_RGB2Lab)


def colour_names(rgb: Array, background: Array) -> Array:
    """A name for each colour. A pale one is white when it is lighter than the agar around it."""
    hue, saturation, value = _convert(rgb, cv2.COLOR_RGB2HSV).T
    lighter = rgb.sum(axis=1, dtype=int) > background.sum(axis=1, dtype=int)
    cream = (hue > 25) & (hue < 100) & (saturation < 0.33)
    reddish = (hue < 18) | (hue >= 320)
    rules = {
        "black": (value < 0.2) & ~lighter,
        "white": ((saturation < 0.16) | cream) & (lighter | (value > 0.85)),
        "grey": saturation < 0.16,
        "pink": reddish & (saturation < 0.58) & (value > 0.5),
        "red": reddish,
        "brown": (hue < 60) & (value < 0.5) & ~lighter,
        "orange": hue < 38,
        "yellow": hue < 75,
        "green": hue < 170,
        "blue": hue < 255,
    }
    return np.select(list(rules.values()), list(rules), "purple")
