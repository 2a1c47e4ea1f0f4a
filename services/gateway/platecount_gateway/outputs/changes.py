"""The change feed: the audit events of samples and plates, without their details."""

from platecount.v1.records_pb2 import AuditEvent
from platecount.v1.samples_pb2 import Change, ListChangesResponse
from platecount_gateway.database.schema import audit_events
from platecount_gateway.records import audit
from platecount_gateway.records.kinds import RELEASES
from platecount_gateway.records.ledger import Ledger

FED = (
    (audit_events.c.sample_id != "")
    | audit_events.c.resource.startswith("plates/")
    | audit_events.c.resource.startswith("files/")
)


def changes_after(ledger: Ledger, sequence: int, size: int) -> ListChangesResponse:
    events = audit.events(ledger, FED, after=sequence, limit=size)
    cursor = events[-1].sequence if events else sequence
    return ListChangesResponse(
        changes=[change_of(ledger, event) for event in events], cursor=str(cursor)
    )


def change_of(ledger: Ledger, event: AuditEvent) -> Change:
    kind, _, record_id = event.resource.partition("/")
    return Change(
        sequence=event.sequence,
        time=event.time,
        action=event.action,
        resource=event.resource,
        sample_id=event.sample_id,
        reason=event.reason,
        release=ledger.get(RELEASES, record_id) if kind == RELEASES.table.name else None,
    )
