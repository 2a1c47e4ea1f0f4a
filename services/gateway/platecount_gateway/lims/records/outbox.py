"""Queues an event for every webhook, in the transaction that made the event."""

import time

from sqlalchemy import select

from platecount_gateway.database.schema import deliveries, webhooks
from platecount_gateway.lims.records.unit_of_work import UnitOfWork


def enqueue(uow: UnitOfWork, sequence: int | None) -> None:
    assert sequence is not None, "only a change can be announced"
    # A deleted webhook's secret is blanked.
    for webhook_id in uow.connection.scalars(
        select(webhooks.c.id).where(webhooks.c.secret != "")
    ).all():
        enqueue_for(uow, webhook_id, sequence)


def enqueue_for(uow: UnitOfWork, webhook_id: str, sequence: int) -> None:
    """If it is waiting already, it falls due at once."""
    this = (deliveries.c.webhook_id == webhook_id, deliveries.c.sequence == sequence)
    if not uow.connection.execute(
        deliveries.update().where(*this).values(due=time.time())
    ).rowcount:
        delivery = {"webhook_id": webhook_id, "sequence": sequence, "due": time.time()}
        uow.connection.execute(deliveries.insert(), delivery | {"attempts": 0, "last_error": ""})
