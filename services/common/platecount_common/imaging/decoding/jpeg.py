"""JPEG. libjpeg paints over damage and only warns of it, so here every warning is a refusal.

It warns of odd metadata too, so it is given none.
"""

import io
import re
from contextlib import suppress

import numpy as np
import simplejpeg
from PIL import Image

from platecount_common.arrays import Array
from platecount_common.imaging.decoding import bit_depth
from platecount_common.imaging.decoding.stored import (
    MIN_SIDE,
    StoredImage,
    check_header,
    orientation_in,
)

START = b"\xff\xd8"
MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
JFIF, EXIF, PICTURE_INDEX, ADOBE, SCAN = 0xE0, 0xE1, 0xE2, 0xEE, 0xDA
SEQUENTIAL = (0xC0, 0xC1)
PLAIN_JFIF = b"\xff\xe0\x00\x10JFIF\0\x01\x01\0\0\x01\0\x01\0\0"
EVERY_COEFFICIENT = b"\0\x3f\0"
PADDING = re.compile(rb"(\xff\0|[^\0\xff])\0++(?=\xff[\xd0-\xd7\xd9])")
REDUCTIONS = (8, 4, 2, 1)
MOST_SEGMENTS = 10_000


def read(content: bytes, least_side: int | None) -> StoredImage:
    metadata, header, scans = _parts(content)
    size = _open([], header).size
    check_header(*size, _pages(metadata[PICTURE_INDEX], header))
    most = min(size) // least_side if least_side else 1
    reduction = next(each for each in REDUCTIONS if each <= max(most, 1))
    orientation = orientation_in(lambda: _open(metadata[EXIF], header).getexif())
    return StoredImage(_decode(header, scans, reduction), size, "JPEG", orientation)


def _decode(header: bytes, scans: memoryview | bytes, reduction: int) -> Array:
    bare, content = _open([], header), b"".join([START, header, scans])
    width, height = (-(-side // reduction) for side in bare.size)
    colours = "CMYK" if bare.mode == "CMYK" else "RGB"
    try:
        pixels = simplejpeg.decode_jpeg(content, colours, min_width=width, min_height=height)
    except ValueError as error:
        # Webcams pad with zeros. If those were a hole instead, the picture now comes out short.
        if "extraneous bytes" in str(error) and PADDING.search(scans):
            return _decode(header, PADDING.sub(rb"\1", bytes(scans)), reduction)
        if "subsampling level" not in str(error):
            raise
        # A rare layout of the colours, such as 4:1:0, which only the lenient decoder knows.
        with Image.open(io.BytesIO(content), formats=["JPEG"]) as image:
            image.draft("RGB", (bare.width // reduction, bare.height // reduction))
            return bit_depth.from_pillow(image)
    if colours == "CMYK":
        inks = Image.frombytes("CMYK", (width, height), pixels.tobytes(), "raw", "CMYK;I")
        return bit_depth.from_pillow(inks)
    return np.asarray(pixels)


def check(content: bytes) -> None:
    """Raises if the decoder finds it damaged."""
    _, header, scans = _parts(content)
    check_header(*(max(side, MIN_SIDE) for side in _open([], header).size))
    _decode(header, scans, 1)


def _parts(content: bytes) -> tuple[dict[int, list[bytes]], bytes, memoryview]:
    """The metadata that we use, the segments that describe the pixels, and the coded pixels."""
    metadata: dict[int, list[bytes]] = {EXIF: [], PICTURE_INDEX: []}
    header, end, sequential = [], len(START), False
    for _ in range(MOST_SEGMENTS):
        if not (marker := MARKER.search(content, end)):
            break
        kind, body = marker[0][1], marker.end()
        end = body + int.from_bytes(content[body : body + 2])
        segment = content[marker.start() : end]
        sequential |= kind in SEQUENTIAL
        if kind == SCAN:
            # These three bytes mean nothing in a sequential JPEG, and some phones write zeros.
            header.append(segment[:-3] + EVERY_COEFFICIENT if sequential else segment)
            return metadata, b"".join(header), memoryview(content)[end:]
        if kind == EXIF or (kind == PICTURE_INDEX and segment.startswith(b"MPF\0", 4)):
            metadata[kind].append(segment)
        elif kind == JFIF and segment.startswith(b"JFIF", 4):
            header.append(PLAIN_JFIF)
        elif kind < JFIF or (kind == ADOBE and segment.startswith(b"Adobe", 4)):
            header.append(segment)
    raise ValueError("it ends before its picture begins")


def _open(segments: list[bytes], header: bytes) -> Image.Image:
    return Image.open(io.BytesIO(b"".join([START, *segments, header])), formats=["JPEG"])


def _pages(index: list[bytes], header: bytes) -> int:
    """Previews, and the depth and gain maps that phones append, are not pages."""
    with suppress(Exception):
        entries = _open(index, header).mpinfo[0xB002] if index else []  # type: ignore[attr-defined]
        return sum("Multi-Frame" in entry["Attribute"]["MPType"] for entry in entries)
    return 1
