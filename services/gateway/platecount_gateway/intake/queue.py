"""Counts submitted photos in the background."""

import threading
import time
from contextlib import nullcontext
from typing import Any

import structlog
from prometheus_client import Counter
from sqlalchemy import Row

from platecount_common.errors import (
    AbsentError,
    BadInputError,
    DeadlineError,
    NotFoundError,
    PlatecountError,
    ThrottledError,
    UnavailableError,
)
from platecount_common.plate.dish import Dish
from platecount_common.plate.measurements import Measurements, PhotoReference, Search
from platecount_common.rpc import tracing
from platecount_common.rpc.packing import unpack
from platecount_gateway.database import leases
from platecount_gateway.database.schema import jobs
from platecount_gateway.intake import matching
from platecount_gateway.monitoring import signals
from platecount_gateway.monitoring.stages import stage
from platecount_gateway.records import plates, readings
from platecount_gateway.records.kinds import PLATES
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import reading, writing
from platecount_gateway.uploads import photo_key

MOST_ATTEMPTS = 8
MOST_INTERRUPTIONS = 30
"""An attempt that ended with the server may not be the photo's doing, so it gets more."""
SUSPECT_ATTEMPTS = 3
LONGEST_PAUSE_SECONDS = 30
JOBS = Counter("platecount_queue_attempts", "Attempts at queued photos.", ["outcome"])
log = structlog.get_logger()
_one_suspect = threading.Lock()
"""A photo that brings a service down must not take the same neighbours with it every time."""


class Worker:
    def __init__(self, lab: Lab, lease_seconds: float, retry_seconds: float = 0.5) -> None:
        self._lab, self._lease_seconds, self._retry_seconds = lab, lease_seconds, retry_seconds
        self._in_doubt = True
        # A rate needs the zero before the first failure.
        JOBS.labels(readings.FAILED)

    def step(self) -> bool:
        """Attempts one photo, if any is due."""
        if self._in_doubt:
            # An outage is nobody's photo's fault, so it must not use up their attempts.
            self._lab.pipeline.check()
            self._in_doubt = False
        if (job := leases.claim(self._lab.database, jobs, self._lease_seconds)) is None:
            return False
        with (
            tracing.span("count", "CONSUMER", job.trace, plate_id=job.plate_id),
            _one_suspect if job.attempts >= SUSPECT_ATTEMPTS else nullcontext(),
        ):
            self._attempt(job)
        return True

    def _attempt(self, job: Row[Any]) -> None:
        blameless: tuple[type[Exception], ...] = (AbsentError, DeadlineError, ThrottledError)
        try:
            if job.attempts >= (MOST_ATTEMPTS if job.last_error else MOST_INTERRUPTIONS):
                cause = job.last_error or "the server stopped while counting it"
                raise BadInputError(f"counting failed {job.attempts} times: {cause}")
            measurements = self._measure(job)
            blameless += (UnavailableError,)
            self._finish(job, measurements)
        except (BadInputError, NotFoundError) as error:
            self._finish(job, str(error))
        except Exception as error:
            self._in_doubt = True
            JOBS.labels("retried").inc()
            if isinstance(error, blameless):
                self._give_back(job)
            else:
                cause = str(error) if isinstance(error, PlatecountError) else "an internal error"
                pause = min(self._retry_seconds * 2**job.attempts, LONGEST_PAUSE_SECONDS)
                leases.postpone(self._lab.database, jobs, job, pause, cause)
            raise

    def _give_back(self, job: Row[Any]) -> None:
        """Returns a photo to the queue as though it had not been tried."""
        this = jobs.update().where(jobs.c.plate_id == job.plate_id, jobs.c.reading == job.reading)
        with self._lab.database.writing() as connection:
            connection.execute(
                this.values(due=time.time() + 4 * self._retry_seconds, attempts=job.attempts)
            )

    def _measure(self, job: Row[Any]) -> Measurements:
        with reading(self._lab.database) as ledger:
            plate = ledger.get(PLATES, job.plate_id)
        wanted = readings.reading_of(plate, job.reading)
        dish = unpack(Dish, wanted.searched_dish) if wanted.HasField("searched_dish") else None
        search = Search(wanted.model_version, dish, read_barcodes=not plate.HasField("place"))
        return self._lab.pipeline.measure(PhotoReference(photo_key(wanted.photo_sha256)), search)

    def _finish(self, job: Row[Any], outcome: Measurements | str) -> None:
        """Records measurements, or the reason that there will be none."""
        with stage("record"), writing(self._lab.database) as ledger:
            if not leases.finish(ledger.connection, jobs, job):
                return
            plate = ledger.get(PLATES, job.plate_id)
            done = readings.reading_of(plate, job.reading)
            if plate.void_reason:
                # Its test may have been signed since, and a signed record does not change.
                return
            known_barcodes = len(plate.barcodes)
            if isinstance(outcome, str):
                done.state, done.failure = readings.FAILED, outcome
            else:
                done.state = readings.COUNTED
                done.measurements_sha256 = readings.keep_measurements(ledger, outcome)
                plate.barcodes.extend(
                    code for code in outcome.detection.barcodes if code not in plate.barcodes
                )
                readings.recount(self._lab, ledger, done, readings.method_of(ledger, plate))
            state = done.state
            version = done.model_version
            flags = tuple(done.flags)
            if not plate.HasField("place") and len(plate.barcodes) > known_barcodes:
                matching.match_by_barcode(self._lab, ledger, plate)
            plates.save(self._lab, ledger, plate, f"plate.{state}")
        JOBS.labels(state).inc()
        if state == readings.COUNTED:
            signals.counted(version, flags)
        log.info("reading", plate_id=plate.id, reading=job.reading, state=state)
