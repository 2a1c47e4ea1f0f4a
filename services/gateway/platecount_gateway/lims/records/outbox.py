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
        delivery = {
            "webhook_id": webhook_id,
            "sequence": sequence,
            "due": time.time(),
            "attempts": 0,
            "last_error": "",
        }
        uow.connection.execute(deliveries.insert(), delivery)
