"""A test report as the customer gets it. It is set only from records that never change."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, tzinfo
from itertools import groupby

from google.protobuf.json_format import ParseDict
from google.protobuf.timestamp_pb2 import Timestamp
from reportlab.platypus import Flowable, KeepTogether

from platecount.v1.records_pb2 import Plate, Release, Sample, Test
from platecount.v1.reports_pb2 import ReportedTest, TestReport
from platecount.v1.samples_pb2 import File
from platecount_gateway.lims import methods
from platecount_gateway.lims.intake.dates import zone_named
from platecount_gateway.lims.readings import reading_of
from platecount_gateway.lims.records.record_types import RELEASES
from platecount_gateway.lims.records.unit_of_work import UnitOfWork
from platecount_gateway.reports import limits
from platecount_gateway.reports.typesetting import document, table, text

DECISION_RULE = (
    "Decision rule: each result, as it is reported, is compared with its limit, and no allowance is"
    " made for measurement uncertainty (simple acceptance). A result that equals its limit passes."
    ' A result given as "<" or ">" is inconclusive if it could lie on either side of the limit.'
)
SCOPE = (
    "The results relate only to the items tested and, unless this report says otherwise, to the"
    " samples as they were received. This report may be reproduced only in full."
)
RECEIPT_HEADINGS = ("received", "date received", "received on", "date of receipt")


@dataclass(frozen=True)
class _Released:
    """A reported test, as it was signed."""

    reported: ReportedTest
    release: Release
    sample: Sample
    test: Test
    plates: list[Plate]


def customer_pdf(uow: UnitOfWork, report: TestReport) -> File:
    zone = zone_named(report.time_zone) or UTC
    released = [_released(uow, each) for each in report.tests]
    replaced = sorted({each.replaces_report for each in report.tests} - {""})
    title = f"{'Amended test' if replaced else 'Test'} report {report.number}"
    story = [text(title, "title")]
    if replaced:
        story.append(text(f"Amendment to report {' and '.join(replaced)}.", "warning"))
    parties = [
        ("Laboratory", f"{report.laboratory.name}\n{report.laboratory.address}"),
        ("Customer", report.customer),
        ("Date of issue", _day(report.issue_time, zone)),
    ]
    story.append(table([], parties, [1, 4]))
    for _, tests in groupby(released, lambda each: each.sample.id):
        story.append(KeepTogether(list(_sample(uow, list(tests), zone, report.received_on))))
    story.append(text("Notes", "heading"))
    has_limits = any(result.verdict for each in released for result in each.release.results)
    notes = (report.remarks, DECISION_RULE * has_limits, SCOPE, report.laboratory.statement)
    story += [text(note, "note") for note in notes if note]
    story.append(text("End of report", "strong"))
    return File(
        name=f"report-{report.number}.pdf",
        media_type="application/pdf",
        content=document(title, title, story),
    )


def _release(uow: UnitOfWork, reported: ReportedTest, amendment: int) -> Release:
    named = Release(sample_id=reported.sample_id, test_code=reported.test_code, amendment=amendment)
    return uow.get(RELEASES, RELEASES.id_of(named))


def _released(uow: UnitOfWork, reported: ReportedTest) -> _Released:
    release = _release(uow, reported, reported.amendment)
    record = json.loads(release.record_json)
    plates = [ParseDict(plate, Plate()) for plate in record["plates"]]
    sample, test = ParseDict(record["sample"], Sample()), ParseDict(record["test"], Test())
    return _Released(reported, release, sample, test, [p for p in plates if not p.void_reason])


def _sample(
    uow: UnitOfWork, tests: list[_Released], zone: tzinfo, received_on: str
) -> Iterator[Flowable]:
    sample = tests[0].sample
    listed = (value for name, value in sample.fields.items() if name.casefold() in RECEIPT_HEADINGS)
    facts = {
        "Product": sample.product,
        "Batch": sample.batch,
        "Sampling point": sample.sampling_point,
        "Sampled": _day(sample.sample_time, zone, "%Y-%m-%d %H:%M %Z"),
        "Received": _day(sample.receive_time, zone) or next(listed, received_on or "not recorded"),
    }
    yield text(f"Sample {sample.id}", "heading")
    yield text(". ".join(f"{name}: {value}" for name, value in facts.items() if value) + ".")
    rows = [row for each in tests for row in _results(uow, each)]
    yield table(["Test", "Method", "Result", "Limit", "Verdict"], rows, [3, 4.5, 4, 4, 2.3])
    for each in tests:
        yield text(f"{each.test.code}: {' '.join(_circumstances(each, zone))}", "note")
        if each.release.amendment:
            yield text(_amendment(uow, each), "warning")


def _results(uow: UnitOfWork, released: _Released) -> Iterator[list[str]]:
    test = released.test
    rules, limit = methods.rules_of(uow, test), limits.in_words(uow, released.sample, test)
    for result in released.release.results:
        name = f"{test.code}, {result.class_name}" if result.class_name else test.code
        method = (
            "" if result.class_name else f"{rules.title or rules.name}, version {rules.version}"
        )
        yield [name, method, result.text, limit.get(result.class_name, ""), result.verdict]


def _circumstances(released: _Released, zone: tzinfo) -> Iterator[str]:
    test, approval = released.test, released.release.signatures[-1]
    if test.HasField("start_time"):
        yield f"Plated on {_day(test.start_time, zone)}."
    incubation = [f"for {test.incubation_hours:g} h"] * test.HasField("incubation_hours")
    incubation += [f"at {test.incubation_celsius:g} °C"] * test.HasField("incubation_celsius")
    if incubation:
        yield f"Incubated {' '.join(incubation)}."
    days = sorted({_day(_read_time(plate), zone) for plate in released.plates})
    yield f"Read on {days[0]}." if len(days) == 1 else f"Read from {days[0]} to {days[-1]}."
    yield from released.release.warnings
    yield f"Approved by {approval.full_name} on {_day(approval.time, zone)}."


def _amendment(uow: UnitOfWork, released: _Released) -> str:
    reported = released.reported
    results = "; ".join(
        f"{result.class_name}{': ' * bool(result.class_name)}{result.text}"
        for result in _release(uow, reported, reported.replaces_amendment).results
    )
    since = range(reported.replaces_amendment + 1, reported.amendment + 1)
    reasons = "; ".join(_release(uow, reported, number).amendment_reason for number in since)
    given = f", which was given in report {reported.replaces_report}" * bool(
        reported.replaces_report
    )
    return f"{released.test.code} replaces the result {results}{given}. Reason: {reasons}"


def _read_time(plate: Plate) -> Timestamp:
    """When its photo came, however much later that was searched again."""
    reported = reading_of(plate)
    same = (r for r in plate.readings if r.photo_sha256 and r.photo_sha256 == reported.photo_sha256)
    return next(same, reported).create_time


def _day(time: Timestamp, zone: tzinfo, form: str = "%Y-%m-%d") -> str:
    return time.ToDatetime(zone).strftime(form) if time.ByteSize() else ""
