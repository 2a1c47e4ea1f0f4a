"""PNG, by libpng, which checks every checksum and keeps all 16 bits."""

import io
from collections.abc import Iterator

import numpy as np
from PIL import Image

from platecount_common.imaging.decoding import bit_depth
from platecount_common.imaging.decoding.stored import StoredImage, check_header, orientation_in

START = b"\x89PNG\r\n\x1a\n"
PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT")


def read(content: bytes) -> StoredImage:
    kept, exif = bytearray(START), b""
    for kind, chunk in _chunks(content):
        if kind in PIXEL_CHUNKS:
            kept += chunk
        elif kind == b"eXIf":
            exif = bytes(chunk[8:-4])
    bare = bytes(kept)
    with Image.open(io.BytesIO(bare), formats=["PNG"]) as image:
        check_header(*image.size, getattr(image, "n_frames", 1))
    samples = bit_depth.from_opencv(bare)
    if samples.dtype == np.uint8:
        pixels = bit_depth.from_pillow(Image.fromarray(samples.squeeze()))
    else:
        alpha = samples[..., 3] if samples.shape[2] == 4 else None
        pixels = bit_depth.from_samples(samples[..., :3], alpha)
    return StoredImage(pixels, image.size, "PNG", orientation_in(lambda: _loaded(exif)))


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start, kind = len(START), b""
    while kind != b"IEND":
        if not (kind := content[start + 4 : start + 8]).isalpha():
            raise ValueError("it breaks off before its end")
        end = start + 12 + int.from_bytes(content[start : start + 4])
        yield kind, memoryview(content)[start:end]
        start = end


def _loaded(data: bytes) -> Image.Exif:
    exif = Image.Exif()
    exif.load(data)
    return exif
