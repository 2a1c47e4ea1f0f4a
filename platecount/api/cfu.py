"""CFU results from a table of counts, with no photos."""

from collections.abc import Iterator
from pathlib import Path

from platecount.core import methods
from platecount.core.errors import BadInputError
from platecount.core.methods import Method
from platecount.core.quantities import read_count, read_whole
from platecount.core.results import Tally
from platecount.core.series import Basis, Calculation, Confirmation, Limit, PlateCount, Series
from platecount.core.series_columns import PLATE_COLUMNS, read_place, without_total
from platecount.core.tables import Row, read_table
from platecount_postproc.cfu.calculate import calculate

COLUMNS = PLATE_COLUMNS | {
    "count": ("counts", "colonies", "colony count", "cfu"),
    "tested": ("colonies tested",),
    "confirmed": ("colonies confirmed",),
}
REQUIRED = ("sample", "dilution", "volume_ml", "count")


def load_method(name: str) -> Method:
    """A built-in method, or the one in a file."""
    if name.lower().endswith(".toml"):
        try:
            return methods.parse_method(Path(name).read_text("utf-8-sig", errors="replace"))
        except BadInputError as error:
            raise error.about(name) from error
    return methods.built_in(name)


def cfu_table(
    table: bytes, method: Method, basis: Basis, limits: tuple[Limit, ...] = ()
) -> Iterator[tuple[str, Calculation]]:
    """Each sample's name and results, in the table's order. Any bad row refuses the whole table."""
    classes = {f"class {name}": (name,) for name in method.classes}
    samples: dict[str, tuple[str, list[PlateCount]]] = {}
    for row in without_total(read_table(table, COLUMNS | classes, REQUIRED)):
        name, dilution, volume = read_place(row)
        samples.setdefault(name.casefold(), (name, []))[1].append(
            _plate(row, dilution, volume, method)
        )
    rules = method.model_dump_json()
    return (
        (name, calculate(Series(rules, basis, tuple(plates), limits)))
        for name, plates in samples.values()
    )


def _plate(row: Row, dilution: str, volume: float, method: Method) -> PlateCount:
    count, condition = row.read("count", read_count)
    classes, tested = [], []
    if not condition and any(row[f"class {name}"] for name in method.classes):
        classes = [Tally(name, row.read(f"class {name}", read_whole)) for name in method.classes]
        classes.append(Tally(methods.OTHER, count - sum(tally.count for tally in classes)))
    if row["tested"] or row["confirmed"]:
        tested = [row.read(column, read_whole) for column in ("tested", "confirmed")]
    try:
        if classes and classes[-1].count < 0:
            raise BadInputError(f"the classes add up to more than the count of {count}")
        confirmations = (Confirmation(tested[0], tested[1]),) if any(tested) else ()
        return PlateCount(
            f"line {row.line}",
            dilution,
            volume,
            count,
            condition,
            1.0,
            tuple(classes),
            confirmations,
        )
    except BadInputError as error:
        raise error.about(f"line {row.line}") from error
