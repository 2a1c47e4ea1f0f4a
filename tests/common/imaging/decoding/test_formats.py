"""Files as cameras, scanners and failing disks leave them."""

import io
import struct
import zlib
from contextlib import suppress
from functools import cache

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import platecount
from platecount_common.errors import BadInputError
from platecount_common.imaging import photos
from tests.photo_forms import ODD_EXIF, holed, raw, tiff, with_segment
from tests.refusals import refused
from tests.support import about, encoded, plate, scene


def pixels(content, least_side=None):
    return photos.decode(content, least_side).pixels.astype(int)


@cache
def picture():
    """It reaches full white, so that every depth has one right scale."""
    small = cv2.resize(scene().photo, (301, 283), interpolation=cv2.INTER_AREA)
    return cv2.normalize(small, None, 0, 255, cv2.NORM_MINMAX)


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("least_side", [None, 1000, 141, 70, 35])
def test_a_jpeg_has_the_pixels_that_pillow_gives_it(mode, least_side):
    content = encoded(Image.fromarray(picture()).convert(mode), "JPEG")
    with Image.open(io.BytesIO(content)) as image:
        if least_side:
            image.draft("RGB", (least_side, least_side))
        assert np.array_equal(pixels(content, least_side), image.convert("RGB"))


@pytest.mark.parametrize("exif", ODD_EXIF)
@pytest.mark.parametrize("least_side", [None, 250])
def test_odd_exif_changes_nothing_but_the_turn(exif, least_side):
    content = with_segment(plate(), 0xE1, ODD_EXIF[exif])
    assert np.array_equal(pixels(content, least_side), np.rot90(pixels(plate(), least_side), -1))


ODD_SEGMENTS = {
    "exif": (0xE1, b"Exif\0\0not a directory"),
    "xmp": (0xE1, b"http://ns.adobe.com/xap/1.0/\0<\xff"),
    "profile": (0xE2, b"ICC_PROFILE\0"),
    "index": (0xE2, b"MPF\0II*\0\xff\xff"),
    "photoshop": (0xED, b"Photoshop 3.0\08BIM\x03\xed"),
    "jfif": (0xE0, b"JFIF\0\x07\x07\0\0\1\0\1\0\0"),
    "comment": (0xFE, b"\xff\xd9\xff\xda"),
}


@pytest.mark.parametrize("segment", ODD_SEGMENTS)
def test_other_metadata_neither_refuses_a_jpeg_nor_hides_its_damage(segment):
    content = with_segment(plate(), *ODD_SEGMENTS[segment])
    assert np.array_equal(pixels(content, 250), pixels(plate(), 250))
    with refused("PHOTO_DAMAGED"):
        photos.decode(holed(content), 250)


HABITS = {
    "zeros before the end": lambda c: c[:-2] + bytes(300) + c[-2:],
    "a video after the end": lambda c: c + b"\0\0\0\x18ftypmp42" * 500,
    "bytes between segments": lambda c: c.replace(b"\xff\xdb", b"\0\1\xff\xdb", 1),
    "a scan header of zeros": lambda c: c.replace(b"\x03\x11\0\x3f\0", b"\x03\x11\0\0\0", 1),
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_cameras_harmless_habit_is_no_damage(habit):
    content = HABITS[habit](plate())
    assert content != plate()
    assert np.array_equal(pixels(content, 250), pixels(plate(), 250))


def test_a_rare_layout_of_colours_is_read():
    header = bytearray(encoded(Image.new("RGB", (64, 64)), "JPEG"))
    header[header.index(b"\xff\xc0") + 11] = 0x42
    del header[header.index(b"\xff\xda") + 14 :]
    # In 4:1:0, eight blocks of mid grey are followed by two of no colour.
    blocks = int("001010" * 8 + "0000" * 2, 2).to_bytes(7)
    content = bytes(header) + blocks * 8 + b"\xff\xd9"
    assert np.array_equal(pixels(content, 32), np.full((32, 32, 3), 128))


CHECKED = {
    "jpeg": ("JPEG", {"quality": 95}),
    "progressive": ("JPEG", {"quality": 95, "progressive": True}),
    "restarts": ("JPEG", {"quality": 95, "restart_marker_rows": 1}),
    "png": ("PNG", {}),
    "lzw": ("TIFF", {"compression": "tiff_lzw"}),
    "jpeg in tiff": ("TIFF", {"compression": "jpeg", "quality": 95}),
}


@pytest.mark.parametrize("form", CHECKED)
@pytest.mark.parametrize("least_side", [None, 16])
def test_a_hole_or_a_cut_is_refused(form, least_side):
    content = encoded(picture(), CHECKED[form][0], **CHECKED[form][1])
    assert np.abs(pixels(content) - picture()).mean() < 3
    half = len(content) // 2
    for damaged in (
        holed(content),
        content[:half] + content[half + 4096 :],
        content[:half] + b"\xff\xd9",
        content[:half].ljust(len(content) - 2, b"\0") + content[-2:],
    ):
        with refused("PHOTO_DAMAGED"):
            photos.decode(damaged, least_side)


def chunk(kind, data, checksum=None):
    checksum = zlib.crc32(kind + data) if checksum is None else checksum
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)


@pytest.mark.parametrize(
    "odd",
    [
        chunk(b"tEXt", b"Software\0x", checksum=1),
        chunk(b"zTXt", b"Comment\0\0" + zlib.compress(bytes(5_000_000))),
        chunk(b"iCCP", b"profile\0\x09"),
        chunk(b"pHYs", b"\0"),
        chunk(b"eXIf", b"not a directory"),
    ],
    ids=lambda odd: odd[4:8],
)
def test_a_pngs_metadata_cannot_matter(odd):
    content = encoded(picture(), "PNG")
    assert np.array_equal(pixels(content[:33] + odd + content[33:]), picture())


@pytest.mark.parametrize("kind", ["WEBP", "AVIF", "HEIC"])
def test_malformed_exif_cannot_matter_in_newer_formats(kind):
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[0x0131] = "camera"
    if kind == "HEIC":
        pillow_heif.from_pillow(Image.fromarray(picture())).save(buffer, exif=exif.tobytes())
    content = buffer.getvalue() or encoded(picture(), kind, exif=exif)
    assert content.count(b"MM\0*") == 1
    assert np.array_equal(pixels(content.replace(b"MM\0*", b"????")), pixels(content))


def test_a_tiffs_metadata_cannot_matter():
    content = bytearray(tiff(picture(), description="a plate of agar", software="a scanner"))
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        description, software = (file.pages.first.tags[tag].offset for tag in (270, 305))
    struct.pack_into("<I", content, description + 8, 2**30)
    struct.pack_into("<HI", content, software + 2, 12, 1)
    assert np.array_equal(pixels(bytes(content)), picture())


DEPTHS = {
    "8": lambda p: p,
    "12 in 16": lambda p: np.round(p / 255 * 4095).astype(np.uint16),
    "16": lambda p: p.astype(np.uint16) * 257,
    "signed 16": lambda p: (p.astype(np.int32) * 257 - 2**15).astype(np.int16),
    "12 in 32": lambda p: np.round(p / 255 * 4095).astype(np.uint32),
    "float": lambda p: (p / 255).astype(np.float32),
    "float to 255": lambda p: p.astype(np.float64),
}
LAYOUTS = {
    "strips": {},
    "tiles": {"tile": (64, 64), "compression": "zlib", "byteorder": ">"},
    "big": {"bigtiff": True, "rowsperstrip": 7},
}


@pytest.mark.parametrize("depth", DEPTHS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_tiff_gives_the_same_pixels(depth, layout):
    levels, options = DEPTHS[depth](picture()), LAYOUTS[layout]
    planes = tiff(levels.transpose(2, 0, 1), photometric="rgb", planarconfig="separate", **options)
    for content in (tiff(levels, photometric="rgb", **options), planes):
        assert np.abs(pixels(content) - picture()).max() <= 1
    assert np.abs(pixels(tiff(levels[..., 1], **options)) - picture()[..., 1:2]).max() <= 1


@pytest.mark.parametrize("depth", ["8", "12 in 16", "16", "float"])
def test_white_is_zero_keeps_its_polarity(depth):
    content = tiff(DEPTHS[depth](255 - picture()[..., 1]), photometric="miniswhite")
    assert np.abs(pixels(content) - picture()[..., 1:2]).max() <= 1


@pytest.mark.parametrize(
    ("depth", "stuck"), [("12 in 16", 65535), ("float", 1e20), ("float", np.nan), ("float", -5)]
)
def test_stuck_pixels_and_columns_do_not_set_the_brightness(depth, stuck):
    levels = DEPTHS[depth](picture()[..., 1])
    levels[5, 5] = levels[20:23, 20:23] = levels[:, 40] = stuck
    found = pixels(tiff(levels))
    assert np.abs(found - picture()[..., 1:2])[:, 41:].max() <= 1
    assert found[5, 5, 0] == (255 if stuck > 0 else 0)


def test_a_corrected_picture_may_overshoot_white():
    levels = DEPTHS["float"](picture()) * np.float32(1.1)
    expected = (picture() * 1.1).clip(0, 255)
    assert np.abs(pixels(tiff(levels, photometric="rgb")) - expected).max() <= 1


def test_what_is_transparent_is_black_at_any_depth():
    alpha = np.full(picture().shape[:2], 255, np.uint8)
    alpha[:50] = 0
    rgba, expected = np.dstack([picture(), alpha]), picture() * (alpha[..., None] > 0)
    for levels in (rgba, DEPTHS["16"](rgba)):
        png = cv2.imencode(".png", levels[..., [2, 1, 0, 3]])[1].tobytes()
        for content in (png, tiff(levels, photometric="rgb", extrasamples=["unassalpha"])):
            assert np.abs(pixels(content) - expected).max() <= 1


def test_awkward_tiffs_count_as_plain_ones_do():
    photo = scene().photo
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    hot = DEPTHS["12 in 16"](grey)
    hot[9, 9] = 65535
    plain = platecount.count(encoded(grey, "BMP")).count
    assert plain == pytest.approx(60, abs=4)
    inverted = tiff(DEPTHS["16"](255 - grey), photometric="miniswhite")
    for content in (tiff(hot), tiff(DEPTHS["float"](grey)), inverted):
        assert platecount.count(content).count in about(plain)
    planes = DEPTHS["16"](photo).transpose(2, 0, 1)
    content = tiff(planes, photometric="rgb", planarconfig="separate")
    assert platecount.count(content).count == platecount.count(encoded(photo, "BMP")).count


def with_thumbnail(first, **options):
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as writer:
        pages = [(picture()[::6, ::6], options), (picture(), {})]
        for page, more in pages if first else pages[::-1]:
            writer.write(page, metadata=None, **more)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("first", "options"),
    [
        (True, {"subfiletype": 1}),
        (True, {}),
        (True, {"subfiletype": 1, "subifds": 1}),
        (True, {"subifds": 1}),
        (False, {"subfiletype": 1}),
    ],
)
def test_a_tiffs_thumbnail_is_never_taken_for_the_picture(first, options):
    content = with_thumbnail(first, **options)
    assert np.array_equal(pixels(content), picture())
    with refused("PHOTO_DAMAGED"):
        photos.decode(content[: len(tiff(picture()[::6, ::6], metadata=None)) + 32])


def test_a_preview_alone_is_refused():
    with refused("PHOTO_UNSUPPORTED", "preview"):
        photos.decode(tiff(picture(), subfiletype=1))


@pytest.mark.parametrize(
    "content", [raw, lambda: b"FUJIFILMCCD-RAW " + plate(), lambda: b"\0\0\0\x18ftypcrx " + plate()]
)
def test_a_raw_file_is_refused_under_any_name(content):
    with refused("PHOTO_UNSUPPORTED", "RAW"):
        photos.decode(content())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "AVIF"])
@given(st.lists(st.tuples(st.integers(2, 400), st.integers(0, 255)), min_size=1, max_size=6))
def test_any_header_gives_a_picture_or_a_refusal(kind, changes):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x0131: "a camera"})
    content = bytearray(encoded(picture()[:48, :48], kind, exif=exif))
    for place, value in changes:
        content[place % len(content)] = value
    with suppress(BadInputError):
        found = photos.decode(bytes(content)).pixels
        assert (found.dtype, found.ndim, found.shape[2]) == (np.uint8, 3, 3)
