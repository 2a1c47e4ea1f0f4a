"""Tells a table's rows of totals and means from its plates."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

from platecount.core.errors import BadInputError
from platecount.core.quantities import read_number
from platecount.core.series_cells import read_dilution_cell
from platecount.core.tables import Row

_WORD = re.compile(
    r"(((grand|sub)[ -]?)?totals?|sum|summe|gesamt|mean|average|avg)"
    r"( (count|colonies|plates|samples))?( ?[:=] ?(\d+( \w+)?)?)?",
    re.IGNORECASE,
)
_SUMMED = ("count", "volume_ml", "dilution")


def rows_of_totals(rows: Sequence[Row]) -> Iterator[Row]:
    """A sample may be called Total too, if its row is a plate like the others."""
    has_sums = any(_WORD.fullmatch(row["sample"]) for row in rows)
    everything, latest, sample = _Sums(), _Sums(), ""
    dilutions = set[str]()
    for row in rows:
        is_named = bool(sample and _WORD.fullmatch(row["sample"]))
        if (sample and _is_labelled(row, sample)) or (
            is_named and (not _is_plate(row) or everything.give(row) or latest.give(row))
        ):
            yield row
            continue
        if is_named and row["sample"] != sample and row["dilution"] not in dilutions:
            raise row.refusal("sample", "this could be a row of totals: remove it, or rename it")
        if row["sample"] != sample:
            latest, sample = _Sums(), row["sample"]
        dilutions.add(row["dilution"])
        if has_sums:
            everything.add(row)
            latest.add(row)


def _is_labelled(row: Row, above: str) -> bool:
    """By a word beside the sample's name, or in another column in place of it."""
    if not row["sample"]:
        return any(map(_WORD.fullmatch, row.cells.values())) and not _is_plate(row)
    if row["sample"].casefold() == f"{above} total".casefold():
        return "dilution" in row.cells and not row["dilution"]
    return bool(_WORD.fullmatch(row["dilution"]) or _WORD.fullmatch(row["replicate"]))


def _is_plate(row: Row) -> bool:
    with suppress(BadInputError):
        return bool(read_dilution_cell(row["dilution"], ""))
    return False


class _Sums:
    def __init__(self) -> None:
        self._rows, self._sums = 0, dict.fromkeys(_SUMMED, Fraction(0))

    def add(self, row: Row) -> None:
        self._rows += 1
        for name in _SUMMED:
            self._sums[name] += _size(row[name])

    def give(self, row: Row) -> bool:
        """Two plates share a volume or a dilution as a rule, so one of those is no sum."""
        names = _SUMMED if self._rows > 1 else ("count",)
        return any(0 < _size(row[name]) == self._sums[name] for name in names)


@lru_cache(maxsize=1024)
def _size(text: str) -> Fraction:
    with suppress(BadInputError):
        return read_number(text.removeprefix("-"))
    return Fraction(0)
