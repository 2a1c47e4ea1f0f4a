"""Issues numbered reports for customers. A report names releases, so it never changes."""

from collections.abc import Sequence
from datetime import UTC, date

from sqlalchemy import func, select

from platecount.v1.records_pb2 import Sample, Test
from platecount.v1.reports_pb2 import IssueTestReportRequest, Laboratory, ReportedTest, TestReport
from platecount_common.errors import BadInputError, StateError
from platecount_common.reasons import Reason
from platecount_gateway.database.schema import reported_samples
from platecount_gateway.lims import places
from platecount_gateway.lims.dependencies import Dependencies
from platecount_gateway.lims.intake.dates import zone_named
from platecount_gateway.lims.maintenance import recalculation, rechecks
from platecount_gateway.lims.records import checks
from platecount_gateway.lims.records.documents import now, plain
from platecount_gateway.lims.records.record_types import LABORATORY, SAMPLES, TEST_REPORTS
from platecount_gateway.lims.records.unit_of_work import UnitOfWork

MOST_SAMPLES = 200
CUSTOMER_HEADINGS = ("customer", "client")


def laboratory(uow: UnitOfWork) -> Laboratory:
    return next(iter(uow.all(LABORATORY)), Laboratory())


def update_laboratory(uow: UnitOfWork, asked: Laboratory) -> Laboratory:
    checked = Laboratory(
        name=checks.identifier("the laboratory's name", asked.name),
        address=checks.lines("the address", asked.address),
        statement=checks.lines("the statement", asked.statement),
    )
    uow.save(LABORATORY, checked, "laboratory.updated")
    return checked


def of_sample(uow: UnitOfWork, sample_id: str) -> list[TestReport]:
    numbers = select(reported_samples.c.number).where(reported_samples.c.sample_id == sample_id)
    return uow.all(TEST_REPORTS, TEST_REPORTS.table.c.id.in_(numbers))


def issue(deps: Dependencies, uow: UnitOfWork, request: IssueTestReportRequest) -> TestReport:
    checks.at_most("samples in one report", len(request.sample_ids), MOST_SAMPLES)
    samples = [uow.get(SAMPLES, each) for each in dict.fromkeys(request.sample_ids)]
    if not samples:
        raise BadInputError("a report needs a sample", Reason.FIELD_MISSING)
    samples.sort(key=lambda sample: uow.position(SAMPLES, sample.id))
    _require_approved(samples)
    _require_current(deps, uow, samples)
    zone = zone_named(request.time_zone) or UTC
    report = TestReport(
        laboratory=laboratory(uow),
        customer=_customer(samples, request.customer),
        remarks=checks.lines("the remarks", request.remarks),
        time_zone=request.time_zone,
        received_on=_day(request.received_on),
    )
    if not (report.laboratory.name and report.laboratory.address):
        raise StateError(
            "a report needs the laboratory's name and address: an admin enters them under Admin",
            Reason.LABORATORY_UNNAMED,
        )
    earlier = {sample.id: of_sample(uow, sample.id) for sample in samples}
    report.tests.extend(_reported(s, test, earlier[s.id]) for s in samples for test in s.tests)
    for other in earlier[samples[0].id]:
        if _content(other) == _content(report):
            return other
    report.issue_time.CopyFrom(now())
    year, numbers = report.issue_time.ToDatetime(zone).year, TEST_REPORTS.table.c.id
    issued = uow.connection.scalar(select(func.count()).where(numbers.startswith(f"{year}-")))
    report.number, report.issued_by = f"{year}-{(issued or 0) + 1:04}", uow.actor
    uow.save(TEST_REPORTS, report, "report.issued")
    uow.connection.execute(
        reported_samples.insert(), [{"sample_id": s.id, "number": report.number} for s in samples]
    )
    return report


def _day(text: str) -> str:
    try:
        return text and date.fromisoformat(text).isoformat()
    except ValueError:
        raise BadInputError(f"{text[:40]!r} is not YYYY-MM-DD", Reason.DATE_UNREADABLE) from None


def _require_approved(samples: Sequence[Sample]) -> None:
    waiting = [
        f"test {test.code} of {sample.id} is {test.state}"
        for sample in samples
        for test in sample.tests
        if test.state != "approved"
    ]
    if waiting:
        more = f", and so are {len(waiting) - 3} more" * (len(waiting) > 3)
        raise StateError(
            f"only approved results go to a customer: {'; '.join(waiting[:3])}{more}",
            Reason.TEST_NOT_APPROVED,
        )


def _require_current(deps: Dependencies, uow: UnitOfWork, samples: Sequence[Sample]) -> None:
    """A result that was approved before an upgrade goes out only if it could be approved today."""
    for sample in samples:
        for test in sample.tests:
            recalculation.require_current(deps, uow, sample, test)
        for plate in places.plates_of(uow, sample.id):
            rechecks.require_current(deps, uow, plate, signed=True)


def _customer(samples: Sequence[Sample], given: str) -> str:
    """A worklist's column of customers is kept as one of the sample's own fields."""
    named = {
        name.casefold(): name
        for sample in samples
        for heading, name in ((CUSTOMER_HEADINGS[0], sample.customer), *sample.fields.items())
        if name and heading.casefold() in CUSTOMER_HEADINGS
    }
    if len(named) > 1:
        raise BadInputError(
            f"a report has one customer, but these name {', '.join(sorted(named.values())[:3])}",
            Reason.CUSTOMERS_DIFFER,
        )
    if customer := checks.lines("the customer", given) or next(iter(named.values()), ""):
        return customer
    raise BadInputError("a report needs the customer's name", Reason.FIELD_MISSING)


def _reported(sample: Sample, test: Test, earlier: Sequence[TestReport]) -> ReportedTest:
    amendment = test.releases - 1
    replaced = [
        (each.amendment, report.number)
        for report in earlier
        for each in report.tests
        if (each.sample_id, each.test_code) == (sample.id, test.code) and each.amendment < amendment
    ]
    before, number = replaced[-1] if replaced else (max(amendment - 1, 0), "")
    return ReportedTest(
        sample_id=sample.id,
        test_code=test.code,
        amendment=amendment,
        replaces_report=number,
        replaces_amendment=before,
    )


def _content(report: TestReport) -> dict[str, object]:
    return plain(report) | dict.fromkeys(("number", "issue_time", "issued_by", "time_zone"))
