"""Webhooks: the addresses that an admin has set."""

import base64
import secrets
import time
import uuid

import urllib3
from sqlalchemy import func, select

from platecount.v1.access_pb2 import CreateWebhookResponse, Webhook, WebhookAttempt
from platecount_common.errors import BadInputError, NotFoundError
from platecount_common.reasons import Reason
from platecount_gateway.database.schema import deliveries, webhooks
from platecount_gateway.database.schema import webhook_attempts as attempts
from platecount_gateway.lims.records import audit, checks, outbox
from platecount_gateway.lims.records.documents import timestamp
from platecount_gateway.lims.records.record_types import WEBHOOKS
from platecount_gateway.lims.records.unit_of_work import UnitOfWork

MOST_WEBHOOKS, ATTEMPTS_KEPT = 20, 200


def create(uow: UnitOfWork, url: str) -> CreateWebhookResponse:
    url = checks.line("a webhook's URL", url)
    try:
        parts = urllib3.util.parse_url(url)
    except urllib3.exceptions.LocationParseError:
        parts = urllib3.util.Url()
    if parts.scheme not in ("http", "https") or not parts.host or parts.auth:
        raise BadInputError(
            "a webhook's URL is http:// or https://, with no user name or password",
            Reason.FIELD_INVALID,
        )
    checks.at_most("webhooks", len(listed(uow)) + 1, MOST_WEBHOOKS)
    webhook = Webhook(id=uuid.uuid4().hex, url=url)
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    uow.save(WEBHOOKS, webhook, "webhook.created", secret=secret)
    return CreateWebhookResponse(webhook=webhook, secret=secret)


def delete(uow: UnitOfWork, webhook_id: str) -> Webhook:
    webhook = uow.get(WEBHOOKS, webhook_id)
    webhook.deleted = True
    uow.save(WEBHOOKS, webhook, "webhook.deleted", secret="")
    uow.connection.execute(deliveries.delete().where(deliveries.c.webhook_id == webhook_id))
    uow.connection.execute(attempts.delete().where(attempts.c.webhook_id == webhook_id))
    return webhook


def send(uow: UnitOfWork, webhook_id: str, sequence: int) -> Webhook:
    """Queues one of its events again or, with no sequence, a test."""
    webhook = uow.get(WEBHOOKS, webhook_id)
    tried = {attempt.sequence for attempt in attempts_of(uow, webhook_id)}
    if webhook.deleted or (sequence and sequence not in tried):
        raise NotFoundError("the webhook is deleted, or was not sent that", Reason.RECORD_NOT_FOUND)
    resource = f"{webhooks.name}/{webhook_id}"
    if sequence:
        uow.log("webhook.resent", resource, reason=f"event {sequence}")
    outbox.enqueue_for(uow, webhook_id, sequence or uow.log("webhook.tested", resource))
    return webhook


def note_attempt(
    uow: UnitOfWork, webhook_id: str, sequence: int, delivered: bool, answer: str
) -> None:
    row = {"webhook_id": webhook_id, "sequence": sequence, "delivered": delivered, "answer": answer}
    uow.connection.execute(attempts.insert(), row | {"time": time.time()})
    own = attempts.c.webhook_id == webhook_id
    times = select(attempts.c.time).where(own).order_by(attempts.c.time.desc())
    if oldest := uow.connection.scalar(times.offset(ATTEMPTS_KEPT).limit(1)):
        uow.connection.execute(attempts.delete().where(own, attempts.c.time <= oldest))


def attempts_of(uow: UnitOfWork, webhook_id: str) -> list[WebhookAttempt]:
    query = select(attempts).where(attempts.c.webhook_id == webhook_id)
    return [
        WebhookAttempt(
            time=timestamp(row.time),
            sequence=row.sequence,
            action=event.action,
            sample_id=event.sample_id,
            delivered=row.delivered,
            answer=row.answer,
        )
        for row in uow.connection.execute(query.order_by(attempts.c.time.desc())).all()
        for event in audit.events(uow, after=row.sequence - 1, limit=1)
    ]


def listed(uow: UnitOfWork) -> list[Webhook]:
    live = uow.all(WEBHOOKS, webhooks.c.secret != "")
    for webhook in live:
        waiting = select(func.count(), func.max(deliveries.c.last_error)).where(
            deliveries.c.webhook_id == webhook.id
        )
        backlog, last_error = uow.connection.execute(waiting).one()
        webhook.backlog, webhook.last_error = backlog, last_error or ""
    return live
