"""Plates of one species each, with no boxes: a folder a species, or a photo named for it."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from platecount.training.datasets import files
from platecount.training.datasets.findings import Fault
from platecount.training.datasets.inventory import Survey
from platecount.training.datasets.plates import Labelled

PLAIN_FOLDERS = (*files.PHOTO_FOLDERS, "..")
BINOMIAL = re.compile(r"[^\W\d_]+(\.[ _]?|[ _-])[^\W\d_]{2,}([ _][^\W\d_]{3,})*")
NUMBERING = re.compile(r"([ _.-]*((plate|rep|img|copy)[ _-]?)?\(?\d+\)?){0,4}$", re.IGNORECASE)
MIXED = re.compile(r"mix(ed|ture)?\b", re.IGNORECASE)


def recognises(survey: Survey) -> bool:
    # A `labels` folder means boxes. If they cannot be paired, that is a fault to report.
    boxed = any("labels" in survey.folders(file) for file in survey.label_files)
    return not boxed and any(_species_by_photo(survey).values())


def read(survey: Survey) -> None:
    for photo, species in _species_by_photo(survey).items():
        if not species:
            survey.report(Fault.UNUSED, photo, "neither its folder nor its name is a species")
            continue
        with survey.reading(photo, Fault.BAD_CLASS):
            plate = Labelled(photo, np.empty((0, 4)), species=survey.name(species))
            survey.plates[survey.split_of(photo)].append(plate)


def _species_by_photo(survey: Survey) -> dict[Path, str]:
    names = {photo: _species(survey, photo) for photo in survey.photos}
    # Among photos that are mostly numbered, "dirty_lid.jpg" is a remark and not a species.
    named = Counter(photo.parent for photo, name in names.items() if name)
    beside = Counter(photo.parent for photo in names)
    return {
        photo: name
        if 2 * named[photo.parent] >= beside[photo.parent] and not MIXED.match(name)
        else ""
        for photo, name in names.items()
    }


def _species(survey: Survey, photo: Path) -> str:
    folders = [
        name
        for name in survey.folders(photo)
        if name.casefold() not in PLAIN_FOLDERS and not files.split_named(name)
    ]
    stem = NUMBERING.sub("", photo.stem)
    name = folders[0] if folders else stem if BINOMIAL.fullmatch(stem) else ""
    return name.replace("_", " ").strip()
