"""Cuts the fixed-size patch, with some context, that the classifier sees of each candidate."""

import cv2
import numpy as np

from platecount_common.arrays import Array
from platecount_common.plate import boxes
from platecount_common.plate.measurements import Patches
from platecount_detector.scaling import Frame

SIDE = 32
CONTEXT_SCALE, CONTEXT_PIXELS = 1.6, 12
REMAP_ROWS = 1000
"""Patches a call: OpenCV remaps to fewer than 32,768 rows."""


def cut_patches(frame: Frame, box: Array) -> Patches:
    """Patches around boxes that are given in the photo's pixels."""
    local = frame.from_photo(box)
    centres = boxes.centres(local)
    sides = boxes.widths(local) * CONTEXT_SCALE + CONTEXT_PIXELS
    levels = np.floor(np.log2(sides / SIDE) + 0.4).clip(0).astype(int)
    offsets = ((np.arange(SIDE) + 0.5) / SIDE - 0.5).astype(np.float32)
    pixels, source = np.empty((len(box), SIDE, SIDE, 3), np.uint8), frame
    for level in range(levels.max(initial=-1) + 1):
        source = source.scaled(float(source.pixel_size.mean()) * 2) if level else source
        shrink = frame.pixel_size / source.pixel_size
        rows = np.flatnonzero(levels == level)
        for start in range(0, len(rows), REMAP_ROWS):
            chunk = rows[start : start + REMAP_ROWS]
            grid = np.empty((2, len(chunk), SIDE, SIDE), np.float32)
            x, y = (
                (centres[chunk, i, None] + sides[chunk, None] * offsets) * shrink[i] - 0.5
                for i in (0, 1)
            )
            grid[0], grid[1] = x[:, None, :], y[:, :, None]
            x, y = grid.reshape(2, -1, SIDE)
            cut = cv2.remap(source.pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            pixels[chunk] = cut.reshape(-1, SIDE, SIDE, 3)
    squares = np.hstack([centres - sides[:, None] / 2, centres + sides[:, None] / 2])
    return Patches(pixels, frame.to_photo(squares).astype(np.float32))
