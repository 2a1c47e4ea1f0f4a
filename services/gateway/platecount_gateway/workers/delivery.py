"""Delivers the outbox's events to webhooks, signed, for as long as it takes."""

import time
from contextlib import suppress
from datetime import UTC

import standardwebhooks
import urllib3
from prometheus_client import Counter
from sqlalchemy import select

from platecount_gateway.database import Database, leases
from platecount_gateway.database.schema import deliveries, webhooks
from platecount_gateway.lims.records import audit
from platecount_gateway.lims.records.change_feed import change_of
from platecount_gateway.lims.records.documents import now, public_json
from platecount_gateway.lims.records.record_types import WEBHOOKS
from platecount_gateway.lims.records.unit_of_work import begin_read, begin_write
from platecount_gateway.lims.records.webhooks import note_attempt

TIMEOUT_SECONDS, LEASE_SECONDS, LONGEST_PAUSE_SECONDS = 10, 30, 3600
LONGEST_ANSWER = 200
NO_ANSWER = "no answer"
ATTEMPTS = Counter("platecount_webhook_attempts", "Attempts at deliveries.", ["outcome"])


def deliver_next(database: Database) -> bool:
    """Attempts one delivery, if any is due. A failed one is retried for as long as it takes."""
    if (delivery := leases.claim(database, deliveries, LEASE_SECONDS)) is None:
        return False
    with begin_read(database) as uow:
        url = uow.get(WEBHOOKS, delivery.webhook_id).url
        secret = uow.connection.scalar(
            select(webhooks.c.secret).where(webhooks.c.id == delivery.webhook_id)
        )
        (event,) = audit.events(uow, after=delivery.sequence - 1, limit=1)
        body = public_json(change_of(uow, event))
    problem = ""
    if secret:
        problem, answer = _post(url, secret, f"msg_{event.sha256[:32]}", body)
        with begin_write(database) as uow:
            note_attempt(uow, delivery.webhook_id, delivery.sequence, not problem, answer)
    if problem:
        ATTEMPTS.labels("failed").inc()
        pause = min(2 ** min(delivery.attempts, 20), LONGEST_PAUSE_SECONDS)
        leases.postpone(database, deliveries, delivery, pause, problem)
        if problem.startswith(NO_ANSWER):
            _postpone_overdue(database, delivery.webhook_id)
    else:
        ATTEMPTS.labels("delivered").inc()
        with database.begin_write() as connection:
            leases.finish(connection, deliveries, delivery)
    return True


def _postpone_overdue(database: Database, webhook_id: str) -> None:
    """Puts a silent receiver's overdue deliveries last, or its time-outs would hold up the rest."""
    overdue = deliveries.update().where(
        deliveries.c.webhook_id == webhook_id, deliveries.c.due < time.time()
    )
    with database.begin_write() as connection:
        connection.execute(overdue.values(due=time.time() + TIMEOUT_SECONDS))


def _post(url: str, secret: str, message_id: str, body: str) -> tuple[str, str]:
    """Returns what went wrong, if anything did, and the answer for an admin to read."""
    sent = now().ToDatetime(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(sent.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(secret).sign(message_id, sent, body),
    }
    try:
        # A redirect would send results to an address that no admin chose.
        response = urllib3.request(
            "POST",
            url,
            body=body.encode(),
            headers=headers,
            timeout=TIMEOUT_SECONDS,
            retries=False,
            redirect=False,
            preload_content=False,
        )
    except urllib3.exceptions.HTTPError as error:
        problem = f"{NO_ANSWER}: {type(error).__name__}"
        return problem, problem
    said = b""
    with suppress(urllib3.exceptions.HTTPError):
        said = response.read1(LONGEST_ANSWER)
    response.close()
    response.release_conn()
    words = "".join(filter(str.isprintable, said.decode(errors="replace")))
    problem = "" if 200 <= response.status < 300 else f"answered {response.status}"
    return problem, f"{response.status} {words}".strip()
