import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

import platecount
from platecount_common.imaging import photo_files, photos
from tests.refusals import refused
from tests.support import about, encoded, plate, scene

UNDO_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def deep(pixels, suffix, bits):
    levels = np.round(pixels[..., ::-1] / 255 * (2**bits - 1)).astype(np.uint16)
    return cv2.imencode(suffix, levels)[1].tobytes()


def heic(pixels):
    buffer = io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(pixels)).save(
        buffer, quality=80, enc_params={"preset": "ultrafast"}
    )
    return buffer.getvalue()


FORMS = {
    "progressive": lambda p: encoded(p, "JPEG", quality=92, progressive=True),
    "cmyk": lambda p: encoded(Image.fromarray(p).convert("CMYK"), "JPEG", quality=92),
    "with a gain map": lambda p: encoded(
        p, "MPO", quality=92, save_all=True, append_images=[Image.new("RGB", (64, 64))]
    ),
    "alpha": lambda p: encoded(Image.fromarray(p).convert("RGBA"), "PNG", compress_level=1),
    "palette": lambda p: encoded(Image.fromarray(p).quantize(256), "PNG", compress_level=1),
    "grey": lambda p: encoded(Image.fromarray(p).convert("L"), "PNG", compress_level=1),
    "png 16": lambda p: deep(p, ".png", 16),
    "tiff 16": lambda p: deep(p, ".tif", 16),
    "tiff 12 in 16": lambda p: deep(p, ".tif", 12),
    "grey tiff 12 in 16": lambda p: deep(
        cv2.cvtColor(p, cv2.COLOR_RGB2GRAY)[..., None], ".tif", 12
    ),
    "webp": lambda p: encoded(p, "WEBP", quality=90),
    "bmp": lambda p: encoded(p, "BMP"),
    "heic": heic,
    "avif": lambda p: encoded(p, "AVIF", quality=90, speed=10),
}


@pytest.fixture(scope="module")
def clean_count():
    return platecount.count(plate()).count


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_photos_count(form, clean_count):
    assert platecount.count(FORMS[form](scene().photo)).count in about(clean_count)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", UNDO_ORIENTATION)
def test_a_rotated_photo_comes_out_upright(kind, orientation):
    upright = np.zeros((128, 192, 3), np.uint8)
    upright[:32, :64] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(upright).transpose(UNDO_ORIENTATION[orientation])
    photo = photos.decode(encoded(stored, kind, exif=exif), least_side=60)
    assert (photo.width, photo.height) == (192, 128)
    assert np.abs(cv2.resize(photo.pixels, (192, 128)).astype(int) - upright).mean() < 4


def test_twelve_bits_keep_their_full_range():
    pixels = scene().photo[400:600, 400:600]
    assert np.abs(photos.decode(deep(pixels, ".tif", 12)).pixels.astype(int) - pixels).max() <= 1


def test_a_large_jpeg_is_reduced_in_the_decoder():
    photo = photos.decode(plate(), least_side=250)
    assert (photo.pixels.shape[1], photo.width) == (275, 1100)


@pytest.mark.parametrize("kind", ["TIFF", "WEBP", "PNG"])
def test_several_pages_are_refused(kind):
    first, second = (Image.new("RGB", (64, 64), shade) for shade in ("red", "blue"))
    with refused("PHOTO_HAS_PAGES"):
        photos.decode(encoded(first, kind, save_all=True, append_images=[second]))


@pytest.mark.parametrize(
    "form", ["progressive", "alpha", "tiff 16", "png 16", "webp", "bmp", "heic", "avif"]
)
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_a_truncated_file_is_refused(form):
    content = FORMS[form](np.ascontiguousarray(scene().photo[400:700, 400:700]))
    with refused("PHOTO_DAMAGED"):
        photos.decode(content[: len(content) * 2 // 3])


def test_a_copy_that_stopped_half_way_is_refused_but_mere_padding_is_not():
    with refused("PHOTO_DAMAGED"):
        photos.decode(plate()[:20_000].ljust(len(plate()), b"\0"))
    assert photos.decode(plate() + bytes(8000)).width == 1100


@pytest.mark.parametrize("side", [14_200, 100_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    small = encoded(Image.new("RGB", (32, 32)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with refused("PHOTO_TOO_LARGE", "200 MP"):
        photos.decode(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


def test_too_large_a_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(photos.MAX_BYTES + 1)
    with refused("PHOTO_TOO_LARGE", "256 MiB"):
        photo_files.read_file(tmp_path / "huge.jpg")


def test_a_folder_lists_photos_under_any_name_in_natural_order(tmp_path):
    for name in ("p10.JPG", "p2.jpg", "scan.dat", "._p2.jpg", "p2.overlay.jpg"):
        (tmp_path / name).write_bytes(plate())
    (tmp_path / "notes.txt").write_text("incubated at 30")
    assert [path.name for path in photo_files.photos_in(tmp_path)] == [
        "p2.jpg",
        "p10.JPG",
        "scan.dat",
    ]
