"""The figures that live in the database. Every gateway reports the same ones.

They are read in the background, so that a scrape never waits for the database.
"""

import time

from prometheus_client import Gauge
from sqlalchemy import case, func, select

from platecount_gateway.database import Database
from platecount_gateway.database.schema import deliveries, jobs, plates
from platecount_gateway.lims.readings import reading_of
from platecount_gateway.lims.records import audit
from platecount_gateway.lims.records.record_types import PLATES
from platecount_gateway.lims.records.unit_of_work import UnitOfWork, begin_read
from platecount_gateway.pipeline.plate_metrics import BY_VERSION, version_label

LATEST_PLATES = 5000
QUEUED = Gauge("platecount_queue_plates", "Photos that wait or are being counted.")
QUEUE_LIMIT = Gauge("platecount_queue_limit", "The photos that may wait.")
QUEUE_AGE = Gauge("platecount_queue_oldest_seconds", "How long the oldest photo has waited.")
BACKLOG = Gauge("platecount_webhook_backlog", "Deliveries still to be made.")
BACKLOG_AGE = Gauge("platecount_webhook_oldest_seconds", "How long the oldest one has waited.")
CHECKED = Gauge(
    "platecount_checked_plates", "Of the latest plates, those that a person checked.", BY_VERSION
)
CORRECTED = Gauge("platecount_corrected_plates", "Those whose count was changed.", BY_VERSION)


class DatabaseGauges:
    def __init__(self, database: Database, most_queued: int) -> None:
        self._database, self._versions = database, set[str]()
        QUEUE_LIMIT.set(most_queued)

    def run_once(self) -> None:
        with begin_read(self._database) as uow:
            _queue(uow)
            _outbox(uow)
            self._corrections(uow)

    def _corrections(self, uow: UnitOfWork) -> None:
        latest = (
            select(plates.c.model_version, plates.c.correction)
            .order_by(plates.c.position.desc())
            .limit(LATEST_PLATES)
            .subquery()
        )
        query = (
            select(
                latest.c.model_version, func.count(), func.count(case((latest.c.correction > 0, 1)))
            )
            .where(latest.c.correction.is_not(None))
            .group_by(latest.c.model_version)
        )
        totals = dict.fromkeys(self._versions, (0, 0))
        for version, checked, corrected in uow.connection.execute(query):
            before = totals.get(label := version_label(version), (0, 0))
            totals[label] = (before[0] + checked, before[1] + corrected)
        self._versions = set(totals)
        for label, (checked, corrected) in totals.items():
            CHECKED.labels(label).set(checked)
            CORRECTED.labels(label).set(corrected)


def _queue(uow: UnitOfWork) -> None:
    QUEUED.set(uow.connection.scalar(select(func.count()).select_from(jobs)) or 0)
    # A job's own time moves with every attempt, but its plate was last written when it was queued.
    oldest = uow.connection.execute(
        select(jobs.c.plate_id, jobs.c.reading)
        .join(plates, plates.c.id == jobs.c.plate_id)
        .order_by(plates.c.revision, jobs.c.reading)
        .limit(1)
    ).first()
    waiting = oldest and reading_of(uow.get(PLATES, oldest.plate_id), oldest.reading)
    QUEUE_AGE.set(time.time() - waiting.create_time.ToMilliseconds() / 1000 if waiting else 0)


def _outbox(uow: UnitOfWork) -> None:
    query = select(func.count(), func.min(deliveries.c.sequence))
    number, first = uow.connection.execute(query).one()
    BACKLOG.set(number)
    oldest = audit.events(uow, after=first - 1, limit=1) if number else []
    BACKLOG_AGE.set(time.time() - oldest[0].time.ToMilliseconds() / 1000 if oldest else 0)
