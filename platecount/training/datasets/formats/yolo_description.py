"""YOLO's `data.yaml`: the names of the classes, and where each split's photos are."""

import os
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from platecount.training.datasets import files
from platecount.training.datasets.findings import Fault
from platecount.training.datasets.inventory import Inventory
from platecount_common.errors import BadInputError

DESCRIPTIONS = (".yaml", ".yml")


def find_description(inventory: Inventory) -> Path | None:
    beside = [
        file for file in inventory.with_suffix(*DESCRIPTIONS) if file.parent == inventory.root
    ]
    usual = [file for file in beside if file.stem.casefold() in ("data", "dataset")]
    others = (file for file in beside if file == inventory.chosen or b"names" in files.head(file))
    return next(iter(usual or others), None)


def read_settings(description: Path) -> dict[str, object]:
    settings = files.read_yaml(description)
    if not isinstance(settings, dict):
        raise BadInputError("expected the keys train and names")
    return {key.casefold(): value for key, value in settings.items()}


def described_names(settings: dict[str, object]) -> dict[str, str]:
    names = settings.get("names") or []
    names = numbered(names) if isinstance(names, list) else names
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise BadInputError("`names` must list the classes, as in `names: [E. coli, S. aureus]`")
    return names


def numbered(names: list[str]) -> dict[str, str]:
    return {str(number): name for number, name in enumerate(names)}


def described_splits(
    inventory: Inventory, description: Path, settings: dict[str, object]
) -> dict[Path, list[str]]:
    splits: dict[Path, list[str]] = defaultdict(list)
    bases = [inventory.root, inventory.root / str(settings.get("path", ""))]
    taken: list[set[Path]] = []
    # `val` comes last, because Ultralytics demands one and people give it another split's folder.
    for key in sorted(filter(files.split_named, settings), key=files.split_named):
        value, photos = settings[key], set[Path]()
        for entry in value if isinstance(value, list) else [value]:
            if not isinstance(entry, str):
                raise BadInputError(f"`{key}` must name a folder of photos")
            if entry not in ("", "~", "null"):
                found = _photos_at(inventory, entry, bases)
                photos.update(found)
                if not found:
                    # Roboflow names all three splits, even those that it leaves out.
                    needed = files.split_named(key) == "train"
                    fault = Fault.BAD_CLASS if needed else Fault.MISSING_PHOTO
                    inventory.report(fault, description, f"`{key}`: no photos at {entry[:200]}")
        if photos and photos in taken:
            inventory.report(Fault.UNUSED, description, f"`{key}` only repeats another split")
            continue
        taken.append(photos)
        for photo in sorted(photos):
            splits[photo].append(files.split_named(key))
    return dict(splits)


def _photos_at(inventory: Inventory, entry: str, bases: list[Path]) -> list[Path]:
    """Those of a folder, or of a text file that lists them."""
    place = _locate(entry, bases)
    if place is None or inventory.root.resolve().parent.is_relative_to(place.resolve()):
        return []
    if place.is_file():
        photos = []
        for line in filter(str.strip, files.read_text(place, files.MAX_PLATE_BYTES).splitlines()):
            if photo := _locate(line.strip(), [place.parent, *bases]):
                photos.append(photo)
            else:
                inventory.report(Fault.MISSING_PHOTO, place, line[:200])
    else:
        photos = files.walk(place)[0]
    for folder in {photo.parent for photo in photos if not photo.is_relative_to(inventory.root)}:
        beside = Path(*("labels" if part == "images" else part for part in folder.parts))
        inventory.label_files += files.walk(beside)[1]
    return photos


def _locate(entry: str, bases: list[Path]) -> Path | None:
    """Exports name paths on the computer that made them, and Roboflow's begin with `../`."""
    parts = PureWindowsPath(entry).parts[-files.MAX_DEPTH :]
    tails = [parts[start:] for start in range(len(parts)) if parts[start] != ".."]
    inside = [bases[0].joinpath(*tail) for tail in tails]
    stated = [base / entry for base in reversed(bases)]
    # A data set that was copied must read its own photos, and not the original's.
    for place in [*inside[:-1], *stated, *inside[-1:]]:
        if os.path.exists(place):  # noqa: PTH110
            return Path(os.path.abspath(place))  # noqa: PTH100
    return None
