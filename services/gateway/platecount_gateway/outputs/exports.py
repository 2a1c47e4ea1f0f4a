"""Results as a table, with one row for each result of each test."""

import io
from collections.abc import Iterable, Iterator

from platecount.core import spreadsheets
from platecount.core.errors import BadInputError
from platecount.v1.cfu_pb2 import Cfu
from platecount.v1.records_pb2 import Sample, Test
from platecount.v1.samples_pb2 import File

MOST_SAMPLES = 50_000
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
HEADER = [
    "sample",
    "kind",
    "sampling_point",
    "sample_time",
    "product",
    "batch",
    "test",
    "method",
    "medium_lot",
    "state",
    "amendment",
    "class",
    "comparator",
    "value",
    "unit",
    "estimated",
    "presumptive",
    "text",
    "interval_low",
    "interval_high",
    "verdict",
    "reviewed_by",
    "approved_by",
    "approve_time",
    "warnings",
    "fields",
]


def export(samples: Iterable[Sample], form: str) -> File:
    rows = (row for sample in samples for test in sample.tests for row in _rows(sample, test))
    if form.lower() == "xlsx":
        return File(
            name="results.xlsx", media_type=XLSX, content=spreadsheets.workbook(HEADER, rows)
        )
    if form.lower() != "csv":
        raise BadInputError("the format is csv or xlsx")
    text = io.StringIO(newline="")
    writer = spreadsheets.CsvWriter(text, HEADER)
    for row in rows:
        writer.write(row)
    return File(
        name="results.csv",
        media_type="text/csv",
        content=text.getvalue().encode(spreadsheets.CSV_ENCODING),
    )


def _rows(sample: Sample, test: Test) -> Iterator[list[object]]:
    signed = {signature.meaning: signature for signature in test.signatures}
    sampled = sample.sample_time.ToJsonString() if sample.HasField("sample_time") else ""
    about: list[object] = [
        sample.id,
        sample.kind,
        sample.sampling_point,
        sampled,
        sample.product,
        sample.batch,
    ]
    about += [test.code, f"{test.method}/{test.method_version}", test.medium_lot, test.state]
    about += [test.releases - 1 if "approved" in signed else None]
    after: list[object] = [
        signed[meaning].full_name if meaning in signed else ""
        for meaning in ("reviewed", "approved")
    ]
    after += [signed["approved"].time.ToJsonString() if "approved" in signed else ""]
    after += [" ".join([*test.holds, *test.open_points, *test.warnings])]
    after += ["; ".join(f"{name}: {value}" for name, value in sorted(sample.fields.items()))]
    for result in test.results or [Cfu()]:
        interval = (
            [result.interval.low, result.interval.high]
            if result.HasField("interval")
            else [None, None]
        )
        value = (
            (int(result.value) if result.value.is_integer() else result.value)
            if result.HasField("value")
            else None
        )
        figures = [
            result.class_name,
            result.comparator,
            value,
            result.unit,
            result.estimated,
            result.presumptive,
            result.text,
        ]
        yield [*about, *figures, *interval, result.verdict, *after]
