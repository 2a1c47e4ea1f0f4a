"""Tells a table's rows of totals and means from its plates."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from platecount_common.cfu.quantities import read_number
from platecount_common.errors import BadInputError
from platecount_common.reasons import Reason
from platecount_common.tables.cells import read_dilution_cell
from platecount_common.tables.sheets import Row

_WORD = re.compile(
    r"(((grand|sub)[ -]?)?totals?|sum|summe|gesamt|mean|average|avg)"
    r"( (count|colonies|plates|samples))?( ?[:=] ?(\d+( \w+)?)?)?",
    re.IGNORECASE,
)
_SUMMED = ("count", "volume_ml", "dilution")


def rows_of_totals(rows: Sequence[Row]) -> Iterator[Row]:
    """A sample may be called Total too, if its row is a plate like the others."""
    everything, latest, sample = _Sums(), _Sums(), ""
    dilutions = set[str]()
    for row in rows:
        is_named = bool(sample and _WORD.fullmatch(row["sample"]))
        if (sample and _is_labelled(row, sample)) or (
            is_named and (not _is_plate(row) or everything.give(row) or latest.give(row))
        ):
            yield row
            continue
        is_odd = is_named and row["dilution"] not in dilutions
        if row["sample"] != sample and (is_odd or (row is rows[-1] and everything.give_all(row))):
            raise row.refusal(
                "sample",
                "this could be a row of totals: remove it, or rename it",
                Reason.TABLE_LAYOUT_INVALID,
            )
        if row["sample"] != sample:
            latest, sample = _Sums(), row["sample"]
        dilutions.add(row["dilution"])
        everything.add(row)
        latest.add(row)


def _is_labelled(row: Row, above: str) -> bool:
    """By a word beside the sample's name, or in another column in place of it."""
    if not row["sample"]:
        return any(map(_WORD.fullmatch, row.cells.values())) and not _is_plate(row)
    if row["sample"].casefold() in ("mean", "average"):
        return True
    if row["sample"].casefold() == f"{above} total".casefold():
        return "dilution" in row.cells and not row["dilution"]
    return bool(_WORD.fullmatch(row["dilution"]) or _WORD.fullmatch(row["replicate"]))


def _is_plate(row: Row) -> bool:
    with suppress(BadInputError):
        return bool(read_dilution_cell(row["dilution"], ""))
    return False


class _Sums:
    def __init__(self) -> None:
        self._rows, self._sums = 0, dict.fromkeys(_SUMMED, 0.0)

    def add(self, row: Row) -> None:
        self._rows += 1
        for name in _SUMMED:
            self._sums[name] += _size(row[name])

    def give(self, row: Row) -> bool:
        """Two plates share a volume or a dilution as a rule, so one of those is no sum."""
        names = _SUMMED if self._rows > 1 else ("count",)
        return any(self._is_sum(row, name) for name in names)

    def give_all(self, row: Row) -> bool:
        return self._rows > 1 and all(self._is_sum(row, name) for name in _SUMMED)

    def _is_sum(self, row: Row, name: str) -> bool:
        return self._sums[name] > 0 and math.isclose(_size(row[name]), self._sums[name])


@lru_cache(maxsize=1024)
def _size(text: str) -> float:
    with suppress(BadInputError):
        return float(read_number(text.removeprefix("-")))
    return 0
