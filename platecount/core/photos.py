"""The one decoder: any supported file to upright 8-bit RGB."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from platecount.core.arrays import Array
from platecount.core.errors import BadInputError

MAX_PIXELS = 200_000_000
MAX_BYTES = 256 * 2**20
MIN_SIDE = 16
UNWRITTEN_TAIL = 4096
JPEG_END = b"\xff\xd9"
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "HEIF")
REDUCED = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}
"""OpenCV's flags for each reduction. With its flag for RGB they give colour."""

pi_heif.register_heif_opener()
# Pillow's own limit is lower than ours, which `_open` enforces.
Image.MAX_IMAGE_PIXELS = 2 * MAX_PIXELS


@dataclass(frozen=True)
class Photo:
    pixels: Array
    width: int
    """Of the upright original, which `pixels` may be smaller than."""
    height: int

    @property
    def reduction(self) -> float:
        return float(self.width / self.pixels.shape[1])


def check_size(size: int) -> None:
    if size == 0:
        raise BadInputError("the file is empty")
    if size > MAX_BYTES:
        raise BadInputError(f"the file is over the limit of {MAX_BYTES // 2**20} MiB")


def is_whole(content: bytes) -> bool:
    """Whether it decodes, and does not end in the zeros of space set aside for a copy."""
    try:
        decode(content, MIN_SIDE)
    except BadInputError:
        return False
    return not _ends_unwritten(content)


def _ends_unwritten(content: bytes) -> bool:
    return not any(content[-UNWRITTEN_TAIL:])


def decode(content: bytes, least_side: int | None = None) -> Photo:
    """A JPEG is reduced inside the decoder, as far as keeps both sides at least `least_side`."""
    check_size(len(content))
    try:
        with _open(content) as image:
            if _is_deep(image, content):
                pixels = _decode_deep(content)
                return Photo(pixels, pixels.shape[1], pixels.shape[0])
            full = image.size
            reduced = least_side is not None and image.draft("RGB", (least_side, least_side))
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
            if reduced and orientation == 1 and image.mode == "RGB":
                flags = REDUCED[round(full[0] / image.width)] | cv2.IMREAD_IGNORE_ORIENTATION
                return Photo(_decode_with_opencv(content, flags), *full)
            turned = orientation in (5, 6, 7, 8)
            ImageOps.exif_transpose(image, in_place=True)
            width, height = (full[::-1] if turned else full) if reduced else image.size
            return Photo(np.asarray(_without_alpha(image)), width, height)
    except UnidentifiedImageError as error:
        raise BadInputError("not a readable JPEG, PNG, TIFF, WebP, BMP or HEIC image") from error
    except Image.DecompressionBombError as error:
        raise BadInputError(f"the image is over the limit of {MAX_PIXELS // 10**6} MP") from error
    except (
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        TypeError,
        RuntimeError,
        cv2.error,
    ) as error:
        raise BadInputError(f"the image is damaged or truncated ({error})") from error


def _open(content: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(content), formats=FORMATS)
    size = f"{image.width} x {image.height} pixels"
    if image.width * image.height > MAX_PIXELS:
        raise BadInputError(f"the image, of {size}, is over the limit of {MAX_PIXELS // 10**6} MP")
    if min(image.size) < MIN_SIDE:
        raise BadInputError(f"the image, of {size}, is too small to show a plate")
    if (
        image.format == "JPEG"
        and _ends_unwritten(content)
        and not content.rstrip(b"\0").endswith(JPEG_END)
    ):
        # The decoder would take the zeros for picture, and half a plate would be counted.
        raise ValueError("it ends in the empty space of an unfinished copy")
    if (pages := _pages(image)) > 1:
        raise BadInputError(f"the file holds {pages} pages: save each plate as a file of its own")
    return image


def _pages(image: Image.Image) -> int:
    """Previews, and the depth and gain maps that phones append to a JPEG, are not pages."""
    if image.format == "MPO":
        entries = image.mpinfo[0xB002]  # type: ignore[attr-defined]
        return sum("Multi-Frame" in entry["Attribute"]["MPType"] for entry in entries)
    if image.format != "TIFF":
        return int(getattr(image, "n_frames", 1))
    kinds = [
        page.getexif().get(ExifTags.Base.NewSubfileType, 0)
        for page in ImageSequence.Iterator(image)
    ]
    image.seek(0)
    return 1 + sum(not kind & 1 for kind in kinds[1:])


def _is_deep(image: Image.Image, content: bytes) -> bool:
    if image.format == "PNG":
        return content[24] == 16
    bits = image.getexif().get(ExifTags.Base.BitsPerSample, 8) if image.format == "TIFF" else 8
    return bool(np.max(bits) > 8)


def _decode_deep(content: bytes) -> Array:
    """Pillow keeps only the top 8 of 16 bits, which leaves a 12-bit camera's photo nearly black."""
    pixels = _decode_with_opencv(content, cv2.IMREAD_ANYDEPTH)
    brightest = float(np.nan_to_num(pixels.max()))
    whites = (1, 255, 1023, 4095, 16383, 65535)
    white = next((level for level in whites if brightest <= level), brightest)
    return cv2.convertScaleAbs(pixels, alpha=255 / white)


def _decode_with_opencv(content: bytes, flags: int) -> Array:
    """It writes straight into an array, which saves a fifth of a JPEG's time."""
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags | cv2.IMREAD_COLOR_RGB)
    if pixels is None:
        raise ValueError("its pixels cannot be read")
    return pixels


def _without_alpha(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
