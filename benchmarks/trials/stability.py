"""The same plate, changed in ways that must not change its count."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from platecount_common.arrays import Array
from platecount_common.imaging import photos
from platecount_common.models.bundle import Bundle

CHANGES: dict[str, Callable[[Array], Array]] = {
    "turned": np.rot90,
    "mirrored": np.fliplr,
    "halved": lambda pixels: cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
}
TILES = (736, 544)
"""Smaller tiles than the shipped one, each of which puts the seams somewhere else."""


def changed(content: bytes, change: str) -> bytes:
    pixels = np.ascontiguousarray(CHANGES[change](photos.decode(content).pixels)[..., ::-1])
    return cv2.imencode(".bmp", pixels)[1].tobytes()


def with_tile(bundle: Bundle, tile: int) -> Bundle:
    search = bundle.settings.search.model_copy(update={"tile": tile})
    return replace(bundle, settings=bundle.settings.model_copy(update={"search": search}))


def agree(first: int, second: int) -> bool:
    return abs(first - second) <= max(1, 0.02 * first)
