"""Plates of one species each, with no boxes: a folder a species, or a photo named for it."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from platecount.training.datasets import files
from platecount.training.datasets.findings import Fault
from platecount.training.datasets.inventory import Inventory
from platecount.training.datasets.plates import Labelled

PLAIN_FOLDERS = (*files.PHOTO_FOLDERS, "..")
BINOMIAL = re.compile(r"[^\W\d_]+(\.[ _]?|[ _-])[^\W\d_]{2,}([ _][^\W\d_]{3,})*")
NUMBERING = re.compile(r"([ _.-]*((plate|rep|img|copy)[ _-]?)?\(?\d+\)?){0,4}$", re.IGNORECASE)
MIXED = re.compile(r"mix(ed|ture)?\b", re.IGNORECASE)


def recognises(inventory: Inventory) -> bool:
    # A `labels` folder means boxes. If they cannot be paired, that is a fault to report.
    boxed = any("labels" in inventory.folders(file) for file in inventory.label_files)
    return not boxed and any(_species_by_photo(inventory).values())


def read(inventory: Inventory) -> None:
    for photo, species in _species_by_photo(inventory).items():
        if not species:
            inventory.report(Fault.UNUSED, photo, "neither its folder nor its name is a species")
            continue
        with inventory.reading(photo, Fault.BAD_CLASS):
            plate = Labelled(photo, np.empty((0, 4)), species=inventory.name(species))
            inventory.plates[inventory.split_of(photo)].append(plate)


def _species_by_photo(inventory: Inventory) -> dict[Path, str]:
    names = {photo: _species(inventory, photo) for photo in inventory.photos}
    # Among photos that are mostly numbered, "dirty_lid.jpg" is a remark and not a species.
    named = Counter(photo.parent for photo, name in names.items() if name)
    beside = Counter(photo.parent for photo in names)
    return {
        photo: name
        if 2 * named[photo.parent] >= beside[photo.parent] and not MIXED.match(name)
        else ""
        for photo, name in names.items()
    }


def _species(inventory: Inventory, photo: Path) -> str:
    folders = [
        name
        for name in inventory.folders(photo)
        if name.casefold() not in PLAIN_FOLDERS and not files.split_named(name)
    ]
    stem = NUMBERING.sub("", photo.stem)
    name = folders[0] if folders else stem if BINOMIAL.fullmatch(stem) else ""
    return name.replace("_", " ").strip()
