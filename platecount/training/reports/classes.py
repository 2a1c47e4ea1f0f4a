"""A model's results class by class."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from platecount.training.metrics.comparing import Compared, names_classes
from platecount.training.metrics.evaluation import count_error
from platecount_common.plate.results import UNKNOWN, class_key

ABSENT = ""
"""As a row it holds the invented colonies, and as a column the missed."""


@dataclass(frozen=True)
class Confusion:
    rows: list[str]
    """The labels' classes."""
    columns: list[str]
    """The model's."""
    cells: Counter[tuple[str, str]]
    by_class: bool
    """Whether a colony off the diagonal is a mistake. A one-class model makes no such claim."""

    def total(self, row: str) -> int:
        return sum(self.cells[row, column] for column in self.columns)

    def is_right(self, row: str, column: str) -> bool:
        return ABSENT not in (row, column) and (row == column or not self.by_class)


@dataclass(frozen=True)
class ClassCount:
    plates: int
    labelled: int
    counted: int | None
    """None from a model that does not know the labels' classes."""
    error: float | None
    recall: float | None
    """The share of its labelled colonies that were found, under whatever class."""


def confusion(plates: Sequence[Compared], by_class: bool) -> Confusion:
    rows = sorted({name for plate in plates for name in plate.true_names})
    spelt = {class_key(name): name for name in rows}
    cells = Counter[tuple[str, str]]()
    for plate in plates:
        pairs = Counter(zip(plate.true_classes.tolist(), plate.counted.label.tolist(), strict=True))
        for (true, given), number in pairs.items():
            cells[true, spelt.get(class_key(given), given)] += number
        missed = np.delete(plate.classes, plate.matches[plate.matches >= 0])
        cells.update((name, ABSENT) for name in missed.tolist())
    given_names = {column for _, column in cells} - {ABSENT}
    columns = sorted(
        given_names.union(rows if by_class else ()),
        key=lambda name: (name == UNKNOWN, name not in rows, name),
    )
    edge = [ABSENT] if any(not plate.species for plate in plates) else []
    return Confusion(rows + edge, columns + edge, cells, by_class)


def class_counts(plates: Sequence[Compared]) -> dict[str, ClassCount]:
    """For each class that the labels use, on plates with boxes."""
    names = sorted({name for plate in plates for name in plate.true_names})
    by_class, tallies = names_classes(plates), defaultdict(list)
    for plate in plates:
        true, found = Counter(plate.classes.tolist()), Counter(plate.true_classes.tolist())
        given = {class_key(tally.name): tally.count for tally in plate.result.labels}
        for name in names:
            counted = given.get(class_key(name), 0) if by_class else plate.result.outlined_count
            tallies[name].append((true[name], counted, found[name]))
    known, counts = by_class or len(names) == 1, {}
    for name in names:
        labelled, counted_by_plate, hits = np.array(tallies[name]).T
        counts[name] = ClassCount(
            int((labelled > 0).sum()),
            int(labelled.sum()),
            int(counted_by_plate.sum()) if known else None,
            count_error(counted_by_plate, labelled) if known else None,
            float(hits.sum() / labelled.sum()),
        )
    return counts
