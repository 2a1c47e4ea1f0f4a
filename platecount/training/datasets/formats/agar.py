"""The AGAR data set's JSON: one file a plate, named as its photo is."""

from pathlib import Path

from pydantic import BaseModel, Field

from platecount.training.datasets import files
from platecount.training.datasets.findings import Fault
from platecount.training.datasets.formats import pixels
from platecount.training.datasets.inventory import Inventory

NO_COLONY = "defect"


class _Label(BaseModel):
    name: str = Field(alias="class")
    x: float
    y: float
    width: float
    height: float


class _Plate(BaseModel):
    colonies_number: int
    """-1 for a plate that is uncountable."""
    labels: list[_Label] = Field(fail_fast=True)


def label_files(inventory: Inventory) -> list[Path]:
    found = inventory.with_suffix(".json")
    marked = {file for file in found if b'"colonies_number"' in files.head(file)}
    # A damaged file beside the others has lost its mark, and must not be passed over.
    folders = {file.parent for file in marked}
    return [
        file
        for file in found
        if file in marked or (file.parent in folders and inventory.has_photo(file.stem))
    ]


def read(inventory: Inventory) -> None:
    plates = []
    for file in label_files(inventory):
        with inventory.reading(file):
            plate = files.read_json(file, _Plate, files.MAX_PLATE_BYTES)
            if not (photo := inventory.photo_for(file.stem, file)):
                continue
            labels = [label for label in plate.labels if label.name.casefold() != NO_COLONY]
            if plate.colonies_number < 0 or (plate.colonies_number and not plate.labels):
                inventory.report(Fault.UNLABELLED, photo, "it has growth, but was not counted")
                continue
            boxes = pixels.corners([(one.x, one.y, one.width, one.height) for one in labels])
            plates.append(pixels.PixelLabels(file, photo, boxes, [label.name for label in labels]))
    pixels.add_all(inventory, plates)
