"""What can be wrong with a data set, and what follows from it."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from platecount_common.errors import BadInputError
from platecount_common.reasons import Reason

ERROR, WARNING, NOTE = "error", "warning", "note"


class Fault(Enum):
    """An error stops training. After a warning it goes on, without the part at fault."""

    UNREADABLE = ERROR, "Files that cannot be read"
    BAD_BOX = ERROR, "Bad boxes"
    BAD_CLASS = ERROR, "Faults in the names of classes, or in data.yaml"
    UNPAIRED = ERROR, "Labels that cannot be paired with one photo"
    MISNAMED = ERROR, "Photos whose label files seem to be misnamed"
    NO_PLATES = ERROR, "Nothing to learn from"
    LEAK = WARNING, "Duplicates across splits, kept only in the later of train, val and test"
    MISSING_PHOTO = WARNING, "Missing photos, whose labels are left out"
    UNLABELLED = WARNING, "Photos with no labels, left out"
    EMPTY_BOX = WARNING, "Boxes with no area, left out"
    TWO_CLASSES = WARNING, "Boxes listed under two classes, which keep the first"
    BARE = NOTE, "Photos with no label file, taken for plates with no colonies"
    REPEATED = NOTE, "Label files that repeat boxes, each of which counts once"
    UNUSED = NOTE, "Not used"
    FRAME = NOTE, "Labels drawn on a photo of another size, or on one that EXIF turns"
    COPY = NOTE, "Copies of one plate within a split, which stay together"
    RARE = NOTE, "Class balance"

    def __init__(self, level: str, title: str) -> None:
        self.level, self.title = level, title


@dataclass(frozen=True)
class Finding:
    fault: Fault
    file: Path
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.file}: {self.detail}" if self.detail else str(self.file)

    def within(self, root: Path) -> str:
        """With paths from the data set's own folder."""
        return self.detail if self.file == root else str(self).replace(f"{root}{os.sep}", "")


def by_fault(findings: Iterable[Finding]) -> dict[Fault, list[Finding]]:
    """The gravest first."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.fault].append(finding)
    return {fault: groups[fault] for fault in Fault if fault in groups}


def summaries(findings: Iterable[Finding], root: Path) -> tuple[str, ...]:
    return tuple(
        f"{fault.title} ({len(group):,}): {group[0].within(root)}"
        + (", and others." if len(group) > 1 else ".")
        for fault, group in by_fault(findings).items()
    )


def refuse_errors(findings: Iterable[Finding]) -> None:
    if errors := [finding for finding in findings if finding.fault.level == ERROR]:
        more = f" (and {len(errors) - 1:,} more: `platecount data check` lists them)"
        raise BadInputError(f"{errors[0]}{more * (len(errors) > 1)}", Reason.DATASET_INVALID)
