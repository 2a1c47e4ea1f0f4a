"""A picture as its file stores it, and what is demanded of one in any format."""

from collections.abc import Callable
from dataclasses import dataclass

from PIL import ExifTags, Image

from platecount_common.arrays import Array
from platecount_common.errors import BadInputError
from platecount_common.reasons import Reason

MAX_PIXELS = 200_000_000
MIN_SIDE = 16
RAW_ADVICE = "a camera's RAW file cannot be counted: export it as JPEG or TIFF"


@dataclass(frozen=True)
class StoredImage:
    pixels: Array
    """8-bit RGB, perhaps reduced, and not yet turned upright."""
    size: tuple[int, int]
    """Width and height, unreduced."""
    format: str
    orientation: object = 1
    """Whatever the file says."""


def check_header(width: int, height: int, pages: int = 1) -> None:
    size = f"{width} x {height} pixels"
    if width * height > MAX_PIXELS:
        raise BadInputError(
            f"the image, of {size}, is over the limit of {MAX_PIXELS // 10**6} MP",
            Reason.PHOTO_TOO_LARGE,
        )
    if min(width, height) < MIN_SIDE:
        raise BadInputError(
            f"the image, of {size}, is too small to show a plate", Reason.PHOTO_TOO_SMALL
        )
    if pages > 1:
        raise BadInputError(
            f"the file holds {pages} pages: save each plate as a file of its own",
            Reason.PHOTO_HAS_PAGES,
        )


def orientation_in(read_exif: Callable[[], Image.Exif]) -> object:
    """EXIF that cannot be read says nothing, as in a viewer. A turned plate counts the same."""
    try:
        return read_exif().get(ExifTags.Base.Orientation, 1)
    except Exception:
        return 1
