"""Photos on disk: finding them in folders, and reading their bytes."""

import re
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from platecount.core.errors import BadInputError
from platecount.core.photos import FORMATS, MAX_BYTES, check_size

SUFFIXES = frozenset(
    [".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".heic", ".heif"]
)
OVERLAY_SUFFIX = ".overlay.jpg"


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            if (size := path.stat().st_size) > MAX_BYTES:
                check_size(size)
            return file.read(MAX_BYTES + 1) if size == 0 else file.read()
    except OSError as error:
        raise BadInputError(f"the file cannot be read: {error.strerror}") from error


def photos_in(folder: Path) -> list[Path]:
    """The photos under a folder, whatever their names, with plate-2 before plate-10."""
    files = [
        path
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.name.endswith(OVERLAY_SUFFIX)
        and path.is_file()
        and is_photo(path)
    ]
    return sorted(
        files,
        key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), str(path).casefold()), path),
    )


def is_photo(path: Path) -> bool:
    """By its name, or else by its first bytes."""
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        Image.open(path, formats=FORMATS).close()
    except UnidentifiedImageError:
        return False
    except (OSError, Image.DecompressionBombError):
        pass  # Counting it will say what is wrong.
    return True
