"""The ADBC data set's table: one row a colony."""

import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from platecount.training.datasets import files
from platecount.training.datasets.findings import Fault
from platecount.training.datasets.formats import pixels
from platecount.training.datasets.inventory import Inventory
from platecount_common.cfu import quantities
from platecount_common.errors import BadInputError
from platecount_common.tables import sheets

BOX = ("bbox_x", "bbox_y", "bbox_width", "bbox_height")
SIZE = ("image_width", "image_height")
REQUIRED = ("label_name", *BOX, "image_name")
MARK = re.compile(rb"bbox.?width", re.IGNORECASE)


def label_files(inventory: Inventory) -> list[Path]:
    return [
        file
        for file in inventory.with_suffix(".csv", ".tsv", ".xlsx")
        if file == inventory.chosen
        or file.stem.casefold() == "annot_tab"
        or MARK.search(files.head(file).replace(b"\0", b""))
    ]


def read(inventory: Inventory) -> None:
    plates = []
    for file in label_files(inventory):
        with inventory.reading(file):
            content = files.read_bytes(file, sheets.MAX_BYTES)
            by_photo = defaultdict(list)
            for row in sheets.read_table(content, dict.fromkeys(REQUIRED + SIZE, ()), REQUIRED):
                if not row["image_name"]:
                    raise BadInputError(f"line {row.line} has no image_name")
                by_photo[row["image_name"].casefold()].append(row)
            split = files.split_named(*re.split(r"[\W_]", file.stem))
            for rows in by_photo.values():
                if photo := inventory.photo_for(rows[0]["image_name"], file, split):
                    with inventory.reading(file, Fault.BAD_BOX):
                        plates.append(_plate(file, photo, rows, split))
    pixels.add_all(inventory, plates)


def _plate(file: Path, photo: Path, rows: list[sheets.Row], split: str) -> pixels.PixelLabels:
    boxes = pixels.corners([[row.read(column, _pixels) for column in BOX] for row in rows])
    width, height = (rows[0].read(side, _pixels) if rows[0][side] else 0 for side in SIZE)
    classes = [row["label_name"] for row in rows]
    return pixels.PixelLabels(file, photo, boxes, classes, (width, height), split)


@lru_cache(maxsize=2**14)
def _pixels(text: str) -> float:
    number = float(quantities.read_number(text.removeprefix("-")))
    return -number if text.startswith("-") else number
