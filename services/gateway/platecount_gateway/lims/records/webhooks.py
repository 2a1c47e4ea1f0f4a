"""Webhooks: the addresses that an admin has set."""

import base64
import secrets
import uuid

import urllib3
from sqlalchemy import func, select

from platecount.v1.access_pb2 import CreateWebhookResponse, Webhook
from platecount_common.errors import BadInputError
from platecount_common.reasons import Reason
from platecount_gateway.database.schema import deliveries, webhooks
from platecount_gateway.lims.records import checks
from platecount_gateway.lims.records.record_types import WEBHOOKS
from platecount_gateway.lims.records.unit_of_work import UnitOfWork

MOST_WEBHOOKS = 20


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
    return webhook


def listed(uow: UnitOfWork) -> list[Webhook]:
    live = uow.all(WEBHOOKS, webhooks.c.secret != "")
    for webhook in live:
        waiting = select(func.count(), func.max(deliveries.c.last_error)).where(
            deliveries.c.webhook_id == webhook.id
        )
        backlog, last_error = uow.connection.execute(waiting).one()
        webhook.backlog, webhook.last_error = backlog, last_error or ""
    return live
