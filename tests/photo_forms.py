"""Rendered plates in awkward files."""

import io
import struct

import tifffile

from tests.support import scene


def _directory(*entries):
    packed = [struct.pack("<HHI4s", *entry) for entry in entries]
    return b"".join([struct.pack("<H", len(entries)), *packed, bytes(4)])


def _exif(entry, *more):
    """It asks for a quarter turn. What follows its first directory begins at 38."""
    return b"".join([b"Exif\0\0II*\0\x08\0\0\0", _directory((0x0112, 3, 1, b"\6"), entry), *more])


GPS = (0x8825, 4, 1, bytes([38]))
ODD_EXIF = {
    "software as a number": _exif((0x0131, 11, 1, struct.pack("<f", 1.5))),
    "negative altitude": _exif(GPS, _directory((6, 10, 1, bytes([56]))), struct.pack("<ii", -5, 1)),
    "text altitude": _exif(GPS, _directory((6, 2, 4, b"12m"))),
    "resolution as text": _exif((0x011A, 2, 4, b"low")),
    "a pointer to nowhere": _exif((0x8769, 4, 1, b"\xff\xff\xff\x7f")),
}


def with_segment(jpeg, marker, data):
    return jpeg[:2] + struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data + jpeg[2:]


def holed(content):
    """With one block of a disk lost."""
    middle = len(content) // 2
    return content[:middle] + bytes(4096) + content[middle + 4096 :]


def tiff(levels, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, levels, **options)
    return buffer.getvalue()


def raw():
    """As Nikon's are laid out: a preview, with the sensor's levels below it."""
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as writer:
        writer.write(scene().photo[::7, ::7], subfiletype=1, subifds=1, metadata=None)
        writer.write(scene().photo[..., 1].astype("uint16") * 64, photometric="cfa", metadata=None)
    return buffer.getvalue()
