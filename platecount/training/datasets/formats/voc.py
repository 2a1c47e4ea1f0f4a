"""Pascal VOC's XML: one file a plate, with the splits listed in `ImageSets/Main`."""

import io
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from platecount.training.datasets import files
from platecount.training.datasets.findings import Fault
from platecount.training.datasets.formats import pixels
from platecount.training.datasets.inventory import Inventory
from platecount_common.errors import BadInputError

SIDES = ("xmin", "ymin", "xmax", "ymax")
MAX_ELEMENTS = 20 * files.MAX_BOXES


def label_files(inventory: Inventory) -> list[Path]:
    return [
        file
        for file in inventory.with_suffix(".xml")
        if inventory.has_photo(file.stem) or b"<bndbox" in files.head(file)
    ]


def read(inventory: Inventory) -> None:
    splits, plates = _listed_splits(inventory), []
    for file in label_files(inventory):
        with inventory.reading(file):
            if plate := _plate(inventory, file, _parse(file)):
                listed = splits.get(file.stem.casefold(), [""])
                plates += [replace(plate, split=split) for split in listed]
    pixels.add_all(inventory, plates)


def _listed_splits(inventory: Inventory) -> dict[str, list[str]]:
    splits = defaultdict(list)
    for file in inventory.with_suffix(".txt"):
        if file.parent.name.casefold() == "main" and (split := files.split_named(file.stem)):
            with inventory.reading(file):
                for line in files.read_text(file, files.MAX_PLATE_BYTES).splitlines():
                    splits[line.strip().casefold()].append(split)
    return splits


def _parse(file: Path) -> Element:
    content = files.read_bytes(file, files.MAX_PLATE_BYTES)
    depth = 0
    elements = 0
    try:
        for event, element in ElementTree.iterparse(
            io.BytesIO(content), ("start", "end"), forbid_dtd=True
        ):
            depth += 1 if event == "start" else -1
            elements += event == "start"
            if depth > files.MAX_DEPTH:
                raise BadInputError(
                    f"the file is nested over the limit of {files.MAX_DEPTH} levels"
                )
            if elements > MAX_ELEMENTS:
                raise BadInputError(f"the file is over the limit of {MAX_ELEMENTS:,} elements")
            root: Element = element
    except DefusedXmlException as error:
        raise BadInputError("XML with a DOCTYPE or entities is not accepted") from error
    except (ParseError, ValueError, LookupError) as error:
        raise BadInputError(f"the file is not XML: {error}") from error
    if root.tag != "annotation":
        raise BadInputError(f"Pascal VOC begins with <annotation>, not <{root.tag[:40]}>")
    return root


def _plate(inventory: Inventory, file: Path, root: Element) -> pixels.PixelLabels | None:
    stated = root.findtext("filename", "").strip()
    # People rename a photo and its label file together, which leaves the name inside stale.
    if inventory.has_photo(file.stem) or not stated:
        stated = file.stem + PureWindowsPath(stated).suffix
    if not (photo := inventory.photo_for(stated, file)):
        return None
    objects = root.findall("object")
    try:
        boxes = [[float(one.findtext(f"bndbox/{side}", "")) for side in SIDES] for one in objects]
        size = float(root.findtext("size/width") or 0), float(root.findtext("size/height") or 0)
    except ValueError:
        inventory.report(Fault.BAD_BOX, file, f"the size, and {', '.join(SIDES)}, must be numbers")
        return None
    classes = [one.findtext("name", "") for one in objects]
    return pixels.PixelLabels(file, photo, np.array(boxes).reshape(-1, 4), classes, size)
