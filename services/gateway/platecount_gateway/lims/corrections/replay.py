"""Turns a reading's operations into its edits. tests/app_vectors.json holds the app to it."""

from collections.abc import Iterable, Sequence

import numpy as np

from platecount.v1.plate_pb2 import Circle, Edit
from platecount.v1.records_pb2 import Operation
from platecount_common.arrays import Array
from platecount_gateway.lims.records.documents import copied, refill


def replay(base: Iterable[Edit], operations: Sequence[Operation], candidates: int) -> list[Edit]:
    """Added colonies are numbered from `candidates`, the number of the machine's."""
    edits = _Edits(candidates)
    for edit in base:
        edits.append(edit)
    undone = {operation.undoes for operation in operations}
    for operation in operations:
        if operation.HasField("edit") and operation.id not in undone:
            edits.apply(operation)
    return edits.all


class _Edits:
    def __init__(self, candidates: int) -> None:
        self.all: list[Edit] = []
        self._first_added = candidates
        self._added = as_rows([])
        self._split: set[int] = set()

    def append(self, edit: Edit) -> None:
        self.all.append(copied(edit))
        if edit.kind in ("add", "split"):
            self._added = np.vstack([self._added, as_rows(edit.circles)])
        if edit.kind == "split":
            self._split.update(edit.colony_ids)

    def apply(self, operation: Operation) -> None:
        edit = copied(operation.edit)
        if edit.kind == "add":
            self._add(edit)
        elif edit.kind in ("move_dish", "exclude"):
            self.append(edit)
        else:
            named = [*edit.colony_ids, *map(self._added_at, operation.added_colonies)]
            refill(edit.colony_ids, [n for n in named if n >= 0 and n not in self._split])
            if edit.colony_ids:
                self.append(edit)

    def _add(self, edit: Edit) -> None:
        same = [self._added_at(circle, but=self._split) for circle in edit.circles]
        if again := [number for number in same if number >= 0]:
            self.append(Edit(kind="keep", colony_ids=again))
        refill(
            edit.circles, [c for c, number in zip(edit.circles, same, strict=True) if number < 0]
        )
        if edit.circles:
            self.append(edit)

    def _added_at(self, point: Circle, but: Iterable[int] = ()) -> int:
        """The id of the added colony there, or -1."""
        circles = self._added.copy()
        circles[[n - self._first_added for n in but if n >= self._first_added], 2] = -1
        row = nearest_holding(circles, point.x, point.y)
        return self._first_added + row if row >= 0 else -1


def as_rows(circles: Iterable[Circle]) -> Array:
    return np.array([(c.x, c.y, c.radius) for c in circles]).reshape(-1, 3)


def nearest_holding(circles: Array, x: float, y: float) -> int:
    """The row (x, y, radius) that holds the point and has the nearest centre, or -1."""
    distances = np.hypot(circles[:, 0] - x, circles[:, 1] - y)
    holding = np.flatnonzero(distances <= circles[:, 2])
    return int(holding[distances[holding].argmin()]) if len(holding) else -1
