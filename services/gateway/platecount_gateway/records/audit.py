"""Reads the audit trail."""

from sqlalchemy import ColumnElement, select

from platecount.v1.records_pb2 import AuditEvent
from platecount_gateway.database.schema import audit_events
from platecount_gateway.records.documents import parse
from platecount_gateway.records.kinds import PLATES
from platecount_gateway.records.ledger import Ledger

STREAMED = {"yield_per": 500}


def events(
    ledger: Ledger, *conditions: ColumnElement[bool], after: int = 0, limit: int | None = None
) -> list[AuditEvent]:
    sequence = audit_events.c.sequence
    query = (
        select(audit_events).where(sequence > after, *conditions).order_by(sequence).limit(limit)
    )
    found = []
    for row in ledger.connection.execute(query):
        found.append(parse(AuditEvent, row.document))
        found[-1].sha256 = row.sha256
    return found


def of_sample(ledger: Ledger, sample_id: str) -> ColumnElement[bool]:
    """Its own events, and all of its plates': those from before they were matched as well."""
    placed = select(audit_events.c.resource).where(audit_events.c.sample_id == sample_id).distinct()
    return audit_events.c.resource.in_(ledger.connection.scalars(placed).all())


def head_text(ledger: Ledger) -> str:
    return "{}:{}".format(*ledger.head())


def photo_hashes(ledger: Ledger) -> set[str]:
    rows = ledger.connection.execute(select(PLATES.table), execution_options=STREAMED)
    hashes = {reading.photo_sha256 for row in rows for reading in PLATES.from_row(row).readings}
    return hashes - {""}
