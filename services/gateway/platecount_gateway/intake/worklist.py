"""Reads a worklist: a row for each plate, with its sample and its test."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from google.protobuf.message import Message

from platecount.core.errors import BadInputError
from platecount.core.quantities import read_number, read_whole
from platecount.core.series_columns import PLATE_COLUMNS, read_place, without_total
from platecount.core.tables import Row, read_table
from platecount.v1.cfu_pb2 import Limit
from platecount.v1.records_pb2 import Sample, Test
from platecount_gateway.intake.dates import DateReader
from platecount_gateway.records import checks
from platecount_gateway.records.samples import MOST_CONTROLS, MOST_TESTS

MOST_ROWS = 5000
DEFAULT_TEST = "count"
COLUMNS = PLATE_COLUMNS | {
    "test": ("test code", "analysis"),
    "method": (),
    "replicate": ("rep",),
    "file_name": ("file", "photo", "image"),
    "barcode": ("qr", "qr code", "plate barcode"),
    "kind": ("sample kind",),
    "controls": ("control",),
    "sampling_point": ("location",),
    "sample_time": ("sampled", "sampled at", "sampling time", "sampling date", "date"),
    "product": (),
    "batch": ("batch no", "batch number"),
    "basis": (),
    "area_cm2": ("area",),
    "suspension_ml": (),
    "air_litres": ("air liters",),
    "sampler_holes": (),
    "exposure_minutes": (),
    "medium_lot": ("media lot",),
    "incubation_celsius": ("incubation c", "temperature"),
    "incubation_hours": ("incubation h",),
    "maximum": ("limit", "action limit"),
    "alert": ("alert limit",),
    "minimum": (),
    "grade": (),
}
Readers = dict[str, Callable[[str], Any]]


def _number(text: str) -> float:
    return float(read_number(text))


SAMPLE: Readers = {"kind": str.lower, "sampling_point": str, "product": str, "batch": str}
BASIS: Readers = dict.fromkeys(
    ("area_cm2", "suspension_ml", "air_litres", "exposure_minutes"), _number
) | {"sampler_holes": read_whole}
TEST: Readers = {
    "method": str.lower,
    "medium_lot": str,
    "grade": str,
    "incubation_celsius": _number,
    "incubation_hours": _number,
}
LIMIT: Readers = dict.fromkeys(("maximum", "alert", "minimum"), _number)


def read_worklist(
    content: bytes, method: str = "", date_order: str = "", time_zone: str = ""
) -> list[Sample]:
    """What a sample or a test says once, on any of its rows, holds for all of them."""
    rows = without_total(read_table(content, COLUMNS, ["sample"], MOST_ROWS))
    dates = DateReader([row["sample_time"] for row in rows], date_order, time_zone)
    samples: dict[str, Sample] = {}
    said: dict[tuple[str, ...], Any] = {}
    for row in rows:
        name, dilution, volume = read_place(row)
        sample = samples.setdefault(name.casefold(), Sample(id=name))
        code = unicodedata.normalize("NFKC", row["test"]) or DEFAULT_TEST
        test = next(
            (each for each in sample.tests if each.code.casefold() == code.casefold()), None
        ) or sample.tests.add(code=code)
        checks.at_most(f"tests of {sample.id[:100]!r}", len(sample.tests), MOST_TESTS)
        _read_sample(row, sample, dates, said)
        _read_test(row, sample, test, said)
        replicate = row.read("replicate", _replicate) if row["replicate"] else 0
        test.planned.add(
            dilution=dilution,
            volume_ml=volume,
            replicate=replicate,
            file_name=row["file_name"],
            barcode=row["barcode"],
        )
    for sample in samples.values():
        for test in sample.tests:
            test.method = test.method or method
    return list(samples.values())


def _replicate(text: str) -> int:
    return ord(text.lower()) - ord("a") + 1 if re.fullmatch("[a-zA-Z]", text) else read_whole(text)


def _agreed(
    row: Row, owner: tuple[str, ...], column: str, value: Any, said: dict[tuple[str, ...], Any]
) -> Any:
    if said.setdefault((*owner, column), value) != value:
        raise BadInputError(
            f"line {row.line}, {column}: an earlier row of {owner[0]!r} says otherwise"
        )
    return value


def _fill(
    row: Row,
    target: Message,
    readers: Readers,
    owner: tuple[str, ...],
    said: dict[tuple[str, ...], Any],
) -> None:
    for column, reader in readers.items():
        if row[column]:
            setattr(target, column, _agreed(row, owner, column, row.read(column, reader), said))


def _read_sample(
    row: Row, sample: Sample, dates: DateReader, said: dict[tuple[str, ...], Any]
) -> None:
    owner = (sample.id,)
    _fill(row, sample, SAMPLE, owner, said)
    _fill(row, sample.basis, BASIS, owner, said)
    if row["basis"]:
        sample.basis.kind = _agreed(row, owner, "basis", row["basis"].lower(), said)
    if row["sample_time"]:
        sample.sample_time.FromDatetime(
            _agreed(row, owner, "sample_time", row.read("sample_time", dates.read), said)
        )
    sample.control_ids.extend(
        {each.strip() for each in re.split("[;,]", row["controls"])} - {"", *sample.control_ids}
    )
    checks.at_most(f"controls of {sample.id[:100]!r}", len(sample.control_ids), MOST_CONTROLS)
    for heading, value in row.others.items():
        known = sample.fields.get(heading)
        # A column of the laboratory's own may differ from plate to plate. None of it is dropped.
        if not known or value not in known.split("; "):
            joined = f"{known}; {value}" if known else value
            sample.fields[heading] = checks.line(f"line {row.line}, {heading[:100]}", joined)


def _read_test(row: Row, sample: Sample, test: Test, said: dict[tuple[str, ...], Any]) -> None:
    owner = (sample.id, test.code)
    _fill(row, test, TEST, owner, said)
    if any(row[column] for column in LIMIT):
        if not test.limits:
            test.limits.append(Limit())
        _fill(row, test.limits[0], LIMIT, owner, said)
