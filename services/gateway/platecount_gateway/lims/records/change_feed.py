"""The change feed: the audit events of samples and plates, without their details."""

from platecount.v1.records_pb2 import AuditEvent
from platecount.v1.samples_pb2 import Change, ListChangesResponse
from platecount_gateway.database.schema import audit_events
from platecount_gateway.lims.records import audit
from platecount_gateway.lims.records.record_types import RELEASES
from platecount_gateway.lims.records.unit_of_work import UnitOfWork

IN_FEED = (
    (audit_events.c.sample_id != "")
    | audit_events.c.resource.startswith("plates/")
    | audit_events.c.resource.startswith("files/")
)


def changes_after(uow: UnitOfWork, sequence: int, size: int) -> ListChangesResponse:
    events = audit.events(uow, IN_FEED, after=sequence, limit=size)
    cursor = events[-1].sequence if events else sequence
    return ListChangesResponse(
        changes=[change_of(uow, event) for event in events], cursor=str(cursor)
    )


def change_of(uow: UnitOfWork, event: AuditEvent) -> Change:
    kind, _, record_id = event.resource.partition("/")
    return Change(
        sequence=event.sequence,
        time=event.time,
        action=event.action,
        resource=event.resource,
        sample_id=event.sample_id,
        reason=event.reason,
        release=uow.get(RELEASES, record_id) if kind == RELEASES.table.name else None,
    )
