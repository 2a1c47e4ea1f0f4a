"""From a file's samples to 8-bit RGB."""

import cv2
import numpy as np
from PIL import Image

from platecount_common.arrays import Array

WHITES = (255, 1023, 4095, 16383, 65535)
"""Cameras of 8 to 16 bits all store their levels in 16, and seldom say which they are."""
OVERSHOOT = 1.5
"""How far past white a corrected picture's fractional levels may go."""
NOISE = 4096
"""How far below zero the signed levels of a corrected picture may go."""
SAMPLED_SIDE = 500


def from_pillow(image: Image.Image) -> Array:
    """What is transparent becomes black."""
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def from_samples(samples: Array, alpha: Array | None = None, white_is_zero: bool = False) -> Array:
    """Takes (H, W, 1) or (H, W, 3) levels of any type."""
    if samples.dtype != np.uint16:
        signed = samples.dtype == np.int16
        samples = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
        if signed and _without_hot_pixels(samples).min() < -NOISE:
            # Java has no unsigned numbers, so its programs put black at -32,768.
            samples += 2**15
        samples = samples.clip(0, out=samples)
    if white_is_zero:
        black = _white(samples)
        samples = (black - np.minimum(samples, black)).astype(samples.dtype)
    white = _white(samples)
    # OpenCV's rounding wraps around far past white.
    bounded = samples if samples.dtype == np.uint16 else np.minimum(samples, white)
    pixels = cv2.convertScaleAbs(bounded, alpha=255 / white)
    pixels = pixels if samples.shape[2] == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    if alpha is None:
        return pixels
    return cv2.multiply(pixels, from_samples(alpha[..., None]), scale=1 / 255)


def _white(samples: Array) -> float:
    brightest = float(_without_hot_pixels(samples).max())
    if samples.dtype == np.uint16:
        return next(white for white in WHITES if brightest <= white)
    if brightest <= OVERSHOOT:
        return 1
    usual = (white for white in WHITES if white / 4 < brightest <= white * OVERSHOOT)
    return next(usual, brightest)


def _without_hot_pixels(samples: Array) -> Array:
    """A sensor's stuck pixels and columns must not set the brightness of the whole picture."""
    step = max(min(samples.shape[:2]) // SAMPLED_SIDE, 1)
    return cv2.medianBlur(np.ascontiguousarray(samples[::step, ::step]), 5)


def from_opencv(content: bytes) -> Array:
    """(H, W, samples) at their full depth, with the colours in the file's order."""
    samples = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ValueError("its pixels cannot be read")
    if samples.ndim == 2:
        return samples[..., None]
    blue, green, red, *alpha = cv2.split(samples)
    return cv2.merge([red, green, blue, *alpha])
