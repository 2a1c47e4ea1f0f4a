"""Blanks and positive controls, which hold the samples linked to them until they pass."""

from collections.abc import Iterator

from sqlalchemy import select

from platecount.core.errors import BadInputError
from platecount.v1.records_pb2 import Sample, Test
from platecount_gateway.database.schema import controls
from platecount_gateway.records.kinds import SAMPLES
from platecount_gateway.records.ledger import Ledger

SAMPLE, POSITIVE = "sample", "positive_control"
KINDS = (SAMPLE, "blank", POSITIVE)


def link(ledger: Ledger, sample: Sample) -> None:
    if sample.control_ids and sample.kind != SAMPLE:
        raise BadInputError("a control cannot have controls of its own")
    ledger.connection.execute(controls.delete().where(controls.c.sample_id == sample.id))
    for control_id in sample.control_ids:
        if ledger.get(SAMPLES, control_id).kind == SAMPLE:
            raise BadInputError(f"{control_id!r} is neither a blank nor a positive control")
        ledger.connection.execute(
            controls.insert(), {"control_id": control_id, "sample_id": sample.id}
        )


def controlled_by(ledger: Ledger, control: Sample) -> list[Sample]:
    if control.kind == SAMPLE:
        return []
    linked = select(controls.c.sample_id).where(controls.c.control_id == control.id)
    return ledger.all(SAMPLES, SAMPLES.table.c.id.in_(linked))


def holds(control: Sample, test_code: str) -> Iterator[str]:
    """A control's test with the same code speaks for a test. Failing that, all of its tests do."""
    same = [test for test in control.tests if test.code.casefold() == test_code.casefold()]
    for test in same or control.tests:
        if problem := _problem(control.kind, test):
            yield f"The {control.kind.replace('_', ' ')} {control.id} ({test.code}) {problem}."


def _problem(kind: str, test: Test) -> str:
    if not test.results or test.open_points:
        return "has no final result"
    total = test.results[0]
    verdicts = {result.verdict for result in test.results}
    # Limits on a blank say how much growth is allowed. Without them, none is.
    unexpected = (
        not total.present
        if kind == POSITIVE
        else total.present and total.verdict not in ("pass", "alert")
    )
    if total.HasField("comparator") and not unexpected and not verdicts & {"fail", "inconclusive"}:
        return ""
    return f"failed: {total.text}"
