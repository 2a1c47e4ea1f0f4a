"""CFU results from a table of counts, with no photos."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from platecount_common.cfu import methods
from platecount_common.cfu.methods import Method
from platecount_common.cfu.quantities import read_count, read_whole
from platecount_common.cfu.series import Basis, Calculation, Confirmation, Limit, PlateCount, Series
from platecount_common.errors import BadInputError
from platecount_common.plate.results import Provenance, Tally
from platecount_common.reasons import Reason
from platecount_common.tables import headings, sheets
from platecount_common.tables.columns import TableSchema
from platecount_common.tables.headings import NOTE
from platecount_common.tables.series import SERIES_COLUMNS, SeriesRows, SeriesTable, shared_value
from platecount_common.tables.sheets import Row, key
from platecount_common.tables.workbooks import Merged
from platecount_postproc.cfu.calculate import calculate

DEFAULT_METHOD = "iso-7218-2007"
MOST_REPLICATES = 20
REQUIRED = ("sample", "dilution", "volume_ml", "count")
# What `platecount count --csv` writes beside its count.
COUNTED = {
    key(name): name for name in ("flags", "whole_plate_count", "comparator")
} | dict.fromkeys(map(key, ("needs_review", "unsure_count", "types", "error", "labels")), NOTE)
COUNTED |= {key(field.name): NOTE for field in fields(Provenance) if field.name != "method"}
UNCOUNTABLE = {"confluent", "too_numerous", "no_dish", "too_dark", "several_dishes"}


@dataclass(frozen=True)
class SampleCfu:
    sample: str
    test: str
    group: dict[str, str]
    """What else sets it apart from the sample's other results, such as a date, by heading."""
    method: str
    """With its version."""
    calculation: Calculation

    @property
    def title(self) -> str:
        details = ", ".join(filter(None, (self.test, *self.group.values())))
        return f"{self.sample} ({details})" if details else self.sample


@dataclass(frozen=True)
class CfuTable:
    samples: list[SampleCfu]
    """In the table's order."""
    columns: dict[str, str]
    """What each heading was read as."""
    notes: list[str]
    """The lines, sheets and columns that no result rests on."""

    def __iter__(self) -> Iterator[tuple[str, Calculation]]:
        return ((each.title, each.calculation) for each in self.samples)


def cfu(
    table: str | os.PathLike[str],
    method: str = "",
    *,
    basis: Basis | str = "",
    limit: float | None = None,
    alert: float | None = None,
    grade: str = "",
    columns: Mapping[str, str] | None = None,
) -> CfuTable:
    """The results of a file of counts. `columns` says what headings mean, where that is needed."""
    rules = load_method(method) if method else None
    per = Basis(basis) if isinstance(basis, str) else basis
    limits = (Limit(alert=alert, maximum=limit),)
    with Path(table).open("rb") as file:
        content = file.read(sheets.MAX_BYTES + 1)
    try:
        return cfu_table(content, rules, per, limits, grade, columns)
    except BadInputError as error:
        raise error.about(os.fspath(table)) from error


def load_method(name: str) -> Method:
    """A built-in method, or the one in a file."""
    if name.lower().endswith(".toml"):
        try:
            return methods.parse_method(Path(name).read_text("utf-8-sig", errors="replace"))
        except BadInputError as error:
            raise error.about(name) from error
    return methods.built_in(name)


def cfu_table(
    content: bytes,
    method: Method | None,
    basis: Basis,
    limits: tuple[Limit, ...] = (),
    grade: str = "",
    columns: Mapping[str, str] | None = None,
) -> CfuTable:
    """The arguments hold where the table is silent. Where it says otherwise, it is refused."""
    classes = {key(name): f"class {name}" for name in (method.classes if method else ())}
    meanings = (*SERIES_COLUMNS, "count", "tested", "confirmed")
    kind = TableSchema(REQUIRED, meanings, sheets.MAX_ROWS, COUNTED | classes)
    table, samples = SeriesTable(content, kind, columns or {}), []
    for listed in table.series:
        try:
            series, rules = _series(table, listed, method, basis, limits, grade)
            calculation = calculate(series)
        except BadInputError as error:
            raise error.about("" if str(error).startswith("line ") else listed.sample) from error
        name = f"{rules.name}/{rules.version}"
        samples.append(SampleCfu(listed.sample, listed.test, listed.group, name, calculation))
    unused = [
        repr(column.heading)
        for column in table.columns
        if column.read_as in (NOTE, "replicate", "file_name", "barcode") and column.examples
    ]
    notes = [f"No result rests on these columns: {', '.join(unused)}."] * bool(unused)
    read_as = {column.heading: column.read_as for column in table.columns}
    return CfuTable(samples, read_as, table.notes + notes)


def _series(
    table: SeriesTable,
    listed: SeriesRows,
    method: Method | None,
    basis: Basis,
    limits: tuple[Limit, ...],
    grade: str,
) -> tuple[Series, Method]:
    rows = listed.rows
    limit, kind = table.limit(rows)
    total = next((each for each in limits if not each.class_name), Limit())
    given = {"method": method and method.name, "grade": grade.upper(), "basis": basis.kind}
    given |= {name: value for name, value in asdict(basis).items() if value}
    stated: dict[str, Any] = {
        "method": shared_value(rows, "method", str.lower),
        "grade": shared_value(rows, "grade", str.upper),
        "basis": kind,
    }
    stated |= table.amounts(rows) | asdict(limit)
    for name, value in (given | asdict(total)).items():
        if stated.get(name) in (None, ""):
            stated[name] = value
        elif value not in (None, "", stated[name]):
            raise rows[0].refusal(name, f"the table gives {stated[name]}, and the option {value}")
    if not method:
        method = shared_value(rows, "method", methods.built_in) or methods.built_in(DEFAULT_METHOD)
    amounts = {field.name: stated.get(field.name, 0) for field in fields(Basis)[1:]}
    basis = Basis(stated["basis"], **amounts)
    limit = Limit("", **{name: stated[name] for name in headings.LIMITS})
    if stated["grade"]:
        if limit.maximum is not None:
            raise BadInputError(
                "a grade sets the limit: give one or the other", Reason.LIMIT_INVALID
            )
        limit = replace(limit, maximum=method.grade_limit(stated["grade"], basis).maximum)
    by_filtration = (basis.kind or method.basis) == "100ml"
    plates = tuple(
        _plate(row, column, table.place(row, by_filtration), method, len(counts) > 1)
        for counts in [table.named("count")]
        for row in rows
        for column in counts
    )
    by_class = (each for each in limits if each.class_name)
    return Series(method.model_dump_json(), basis, plates, (limit, *by_class)), method


def _plate(
    row: Row, column: str, place: tuple[str, float], method: Method, is_replicate: bool
) -> PlateCount:
    count, condition = row.read(column, read_count)
    if row["replicate"].isdecimal() and row.read("replicate", read_whole) > MOST_REPLICATES:
        raise row.refusal("replicate", "this looks like a count: head its column Count 2")
    if isinstance(row[column], Merged) and not condition:
        raise row.refusal(column, "one count is merged over several plates: give each its own")
    is_doubtful = UNCOUNTABLE.intersection(row["flags"].split()) or row["comparator"].strip("=")
    if is_doubtful and not condition:
        condition = "undecided"
    parts = [f"class {name}" for name in method.classes] + ["tested", "confirmed"]
    if is_replicate and (part := next(filter(row.cells.get, parts), "")):
        raise row.refusal(part, "it could belong to either count: give each plate a row")
    classes, tested, share = [], [], 1.0
    if not condition and any(row[f"class {name}"] for name in method.classes):
        classes = [Tally(name, row.read(f"class {name}", _colonies)) for name in method.classes]
        classes.append(Tally(methods.OTHER, count - sum(tally.count for tally in classes)))
    if row["tested"] or row["confirmed"]:
        tested = [row.read(name, _colonies) for name in ("tested", "confirmed")]
    if row["whole_plate_count"] and count:
        share = count / max(row.read("whole_plate_count", read_whole), count)
    try:
        if classes and classes[-1].count < 0:
            raise BadInputError(
                f"the classes add up to more than the count of {count}", Reason.SERIES_INVALID
            )
        if tested and tested[0] > count and not condition:
            raise BadInputError(
                f"{tested[0]} colonies were tested, but only {count} counted", Reason.SERIES_INVALID
            )
        confirmations = (Confirmation(tested[0], tested[1]),) if any(tested) else ()
        name = f"line {row.line}" + f", {column}" * is_replicate
        return PlateCount(name, *place, count, condition, share, tuple(classes), confirmations)
    except BadInputError as error:
        raise error.about(f"line {row.line}") from error


def _colonies(text: str) -> int:
    count, condition = read_count(text)
    if condition:
        raise BadInputError(f"{text[:40]!r} is not a number of colonies", Reason.COUNT_UNREADABLE)
    return count
