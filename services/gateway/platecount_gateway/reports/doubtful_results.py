"""Lists the stored results that a laboratory should look at again after an upgrade."""

from collections.abc import Iterator

from sqlalchemy import select

from platecount.v1.records_pb2 import Sample
from platecount_common.tables import headings
from platecount_common.tables.columns import meaning_of_unfamiliar
from platecount_common.tables.series import SERIES_COLUMNS
from platecount_gateway.database.schema import audit_events
from platecount_gateway.lims.intake.worklist import COLUMNS
from platecount_gateway.lims.maintenance import recalculation
from platecount_gateway.lims.records import audit
from platecount_gateway.lims.records.record_types import SAMPLES
from platecount_gateway.lims.records.unit_of_work import UnitOfWork

HEADER = ("sample", "test", "state", "method", "doubt")
INPUTS = {*SERIES_COLUMNS} - {"sample", "test", "replicate", "file_name", "barcode"}


def doubts(calculate: recalculation.Calculate, uow: UnitOfWork) -> Iterator[tuple[str, ...]]:
    """Rows under HEADER. Nothing is changed."""
    query = select(SAMPLES.table).order_by(SAMPLES.table.c.position)
    for row in uow.connection.execute(query, execution_options=audit.STREAMED):
        sample = SAMPLES.from_row(row)
        unread = list(_unread_fields(sample))
        for test in sample.tests:
            found = [*recalculation.changes(calculate, uow, sample, test), *unread]
            method = f"{test.method}/{test.method_version}"
            yield from ((sample.id, test.code, test.state, method, doubt) for doubt in found)
    questioned = audit_events.c.document.contains('"action":"plate.questioned"')
    for event in audit.events(uow, questioned):
        yield event.sample_id, "", "", "", f"{event.resource}: {event.reason}"


def _unread_fields(sample: Sample) -> Iterator[str]:
    """Own fields that a worklist would now be read by, or refused for."""
    for name, value in sorted(sample.fields.items()):
        meaning = headings.meaning_of(name)[0]
        if meaning not in COLUMNS:
            meaning = meaning_of_unfamiliar(name, value.split("; "), ())
        pools = meaning in (headings.GROUP, "test") and value.count("; ") >= len(sample.tests)
        if pools or not meaning or meaning in INPUTS:
            yield f'the field "{name}: {value}" did not enter the result'
