"""Finds the photos that a table's names for plates stand for."""

import re
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from platecount.training.datasets import files
from platecount_common.errors import BadInputError
from platecount_common.reasons import Reason


def pair(names: list[str], photos: list[Path], folder: Path) -> dict[str, list[Path]]:
    """By path, name or stem. Failing those, plate A has `A_camera.tif` and `A_webcam.jpg`."""
    exact, begun = defaultdict(list), defaultdict(list)
    for photo in photos:
        parts = [part.casefold() for part in photo.relative_to(folder).parts]
        tails = [
            (*parts[start:-1], last)
            for start in range(len(parts))
            for last in {parts[-1], photo.stem.casefold()}
        ]
        for tail in tails:
            exact[tail].append(photo)
    paired, owners = {}, dict[Path, str]()
    for name in names:
        path = PureWindowsPath(name.casefold()).parts[-files.MAX_DEPTH :]
        found = next(
            (exact[path[start:]] for start in range(len(path)) if path[start:] in exact), []
        )
        if len(found) > 1:
            raise BadInputError(
                f"{name} could be {found[0]} or {found[1]}: give its path",
                Reason.HAND_COUNTS_UNPAIRED,
            )
        if found and (owner := owners.setdefault(found[0], name)) != name:
            raise BadInputError(
                f"{owner} and {name} are one photo: spell it one way", Reason.HAND_COUNTS_UNPAIRED
            )
        paired[name] = found
    wanted = {name.casefold() for name in names}
    for photo in photos:
        stem = photo.stem.casefold()
        # Only a word may follow. A number is as likely another dilution, and so another plate.
        starts = [stem[: gap.start()] for gap in re.finditer(r"[ _-]+(?=[^\W\d_]{3})", stem)]
        if photo not in owners and (start := next(filter(wanted.__contains__, starts[::-1]), "")):
            begun[start].append(photo)
    paired = {name: found or begun[name.casefold()] for name, found in paired.items()}
    if lacking := [name for name in names if not paired[name]]:
        more = f" and {len(lacking) - 1:,} more" * (len(lacking) > 1)
        raise BadInputError(
            f"{folder} has no photo of {lacking[0][:100]}{more}", Reason.HAND_COUNTS_UNPAIRED
        )
    return paired
