"""A quick look at a photo: whether it decodes, its frame, and a thumbnail."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from platecount_common.arrays import Array
from platecount_common.errors import BadInputError
from platecount_common.imaging import photo_files, photos
from platecount_common.process import batches

THUMBNAIL = 128


@dataclass(frozen=True, eq=False)
class Thumbnail:
    size: tuple[int, int]
    """Width and height of the upright photo."""
    orientation: int
    """EXIF's, from 1 for a photo that is stored upright to 8."""
    thumbnail: Array
    """Grey and square, whatever the photo's shape."""


def thumbnail(content: bytes) -> Thumbnail:
    photo = photos.decode(content, 3 * THUMBNAIL)
    grey = cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY)
    return Thumbnail(
        (photo.width, photo.height),
        photo.orientation,
        cv2.resize(grey, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA),
    )


def read_thumbnail(paths: Iterable[Path]) -> Iterable[Thumbnail | BadInputError]:
    def one(path: Path) -> Thumbnail | BadInputError:
        try:
            return thumbnail(photo_files.read_file(path))
        except BadInputError as error:
            return error

    return batches.in_order(one, paths, batches.cores())


def turned_boxes(boxes: Array, orientation: int) -> Array:
    """Boxes in shares of a photo as it is stored, as shares of the upright photo."""
    corners = boxes.reshape(-1, 2, 2)
    corners = corners[:, :, ::-1] if orientation > 4 else corners
    mirrored = [orientation in (2, 3, 6, 7), orientation in (3, 4, 7, 8)]
    return np.where(mirrored, 1 - corners[:, ::-1], corners).reshape(-1, 4)
