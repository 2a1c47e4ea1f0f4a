"""Writes plates in YOLO's layout."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml

from platecount.training.datasets.plates import COLONY
from platecount_common.arrays import Array
from platecount_common.errors import BadInputError
from platecount_common.imaging import photos
from platecount_common.imaging.overlay import to_jpeg
from platecount_common.reasons import Reason

PORTABLE = {"JPEG": ".jpg", "PNG": ".png"}


class YoloWriter:
    """Fills a new folder with `add`, one plate at a time. `finish` writes its `data.yaml`."""

    def __init__(self, root: Path, names: Sequence[str] = ()) -> None:
        if root.exists() and (not root.is_dir() or any(root.iterdir())):
            raise BadInputError(f"{root} is not an empty folder", Reason.FOLDER_NOT_EMPTY)
        self.root = root
        self._numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        self._splits: dict[str, str] = {}
        self._stems: set[str] = set()

    def add(
        self, name: str, photo: bytes, shapes: Array, classes: Sequence[str], split: str = "train"
    ) -> Path:
        """Takes (N, 4) boxes or (N, K, 2) outlines, in pixels of the upright photo.

        Any text will do for `name`. Returns the photo's path.
        """
        stem = plain = re.sub(r"[^\w-]+", "-", name)[:60].strip("-") or "plate"
        if stem.casefold() in self._stems:
            stem = f"{plain}-{len(self._stems)}"
        while stem.casefold() in self._stems:
            stem += "x"
        content, suffix, size = _portable(photo)
        numbers = [self._numbers.setdefault(str(one), len(self._numbers)) for one in classes]
        self._stems.add(stem.casefold())
        self._splits[split] = f"images/{split}"
        return write_plate(self.root, split, stem + suffix, content, shapes, size, numbers)

    def finish(self) -> Path:
        self.root.mkdir(parents=True, exist_ok=True)
        # Ultralytics demands a `val`. One that repeats `train` is read as none.
        splits = {"train": "images/train", "val": "images/train"} | self._splits
        description = splits | {"names": dict(enumerate(self._numbers or [COLONY]))}
        path = self.root / "data.yaml"
        path.write_text(yaml.safe_dump(description, allow_unicode=True, sort_keys=False), "utf-8")
        return path


def _portable(content: bytes) -> tuple[bytes, str, tuple[int, int]]:
    """The photo untouched, unless other tools could not open it or might not turn it upright."""
    photo = photos.decode(content, photos.MIN_SIDE)
    size = photo.width, photo.height
    if photo.format in PORTABLE and photo.orientation == 1:
        return content, PORTABLE[photo.format], size
    return to_jpeg(photos.decode(content).pixels, 95), ".jpg", size


def write_plate(
    root: Path,
    split: str,
    name: str,
    content: bytes,
    shapes: Array,
    size: Sequence[int],
    numbers: Sequence[int],
) -> Path:
    photo = root / "images" / split / name
    labels = root / "labels" / split / f"{photo.stem}.txt"
    for path in (photo, labels):
        path.parent.mkdir(parents=True, exist_ok=True)
    photo.write_bytes(content)
    points = ((shapes if shapes.ndim == 3 else shapes.reshape(-1, 2, 2)) / size).clip(0, 1)
    if points.shape[1] == 2:
        points = np.stack([points.mean(axis=1), points[:, 1] - points[:, 0]], axis=1)
    rows = np.column_stack([numbers, points.reshape(-1, 2 * points.shape[1])])
    np.savetxt(labels, rows, "%d" + " %.6f" * (rows.shape[1] - 1))
    return photo
