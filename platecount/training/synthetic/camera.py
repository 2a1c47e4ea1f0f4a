"""What the lens, the sensor and the file format do to a plate."""

import cv2
import numpy as np

from platecount.training.synthetic.canvas import Canvas
from platecount.training.synthetic.primitives import blur, colour
from platecount_common.arrays import Array


def photograph(canvas: Canvas, smallest: float, faintest: float) -> Array:
    """The finished `uint8` RGB photo.

    Blur stays under the `smallest` colony's size in pixels, and noise under the `faintest` one's
    contrast, so that every labelled colony can be seen.
    """
    rng, planes = canvas.rng, canvas.image
    planes *= 1 + rng.log_uniform(0.01, 0.1) * canvas.noise(rng.uniform(50, 120))
    if rng.chance(0.15):
        planes *= _flicker(canvas)
    image = cv2.merge(list(np.clip(planes, 0, 1)))
    if rng.chance(0.2):
        shift = np.column_stack([np.eye(2), rng.normal(0, 0.5, 2)])
        image[..., 2] = cv2.warpAffine(
            image[..., 2], shift, canvas.shape[::-1], borderMode=cv2.BORDER_REPLICATE
        )
    shrink = min(rng.uniform(1.2, 3), smallest / 4) if rng.chance(0.25) else 1
    if shrink > 1:
        image = cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    image = blur(image, min(rng.log_uniform(0.3, 1.6), smallest / 7 / max(shrink, 1)))
    noise = min(rng.log_uniform(0.001, 0.025), faintest / 7)
    grain = rng.standard_normal(
        image.shape if rng.chance(0.4) else (*image.shape[:2], 1), np.float32
    )
    image += noise * blur(grain, rng.uniform(0, 0.8)).reshape(grain.shape)
    if rng.chance(0.35):
        image += rng.uniform(0.3, 1.3) * (image - blur(image, rng.uniform(0.8, 2.5)))
    photo = cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)
    if rng.chance(0.7):
        quality = rng.integer(80 if faintest < 0.1 else 50, 96)
        _, encoded = cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
        photo = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    return cv2.resize(photo, canvas.shape[::-1], interpolation=cv2.INTER_LINEAR)


def _flicker(canvas: Canvas) -> Array:
    """The bands that a rolling shutter, or a light box's tubes, lay across a photo."""
    rng = canvas.rng
    phase = canvas.grid[rng.integer(0, 1)] * (2 * np.pi / rng.log_uniform(2.5, 12))
    bands = np.sin(phase) + rng.uniform(0, 0.5) * np.sin(2 * phase + rng.angle())
    return np.asarray(1 + (rng.tint(0.06) * colour(1, 1, rng.uniform(1, 1.2)) - 1) * bands)
