"""Counts submitted photos in the background."""

import threading
import time
from contextlib import nullcontext
from typing import Any

import structlog
from prometheus_client import Counter
from sqlalchemy import Row

from platecount_common.errors import (
    BadInputError,
    DeadlineError,
    NotFoundError,
    NotReadyError,
    PlatecountError,
    ThrottledError,
    UnavailableError,
)
from platecount_common.plate.dish import Dish
from platecount_common.plate.measurements import Measurements, PhotoReference, Search
from platecount_common.reasons import Reason
from platecount_common.rpc import tracing
from platecount_common.rpc.packing import unpack
from platecount_gateway.database import leases
from platecount_gateway.database.schema import jobs
from platecount_gateway.lims import plates, readings
from platecount_gateway.lims.corrections import appending
from platecount_gateway.lims.dependencies import Dependencies
from platecount_gateway.lims.intake import matching
from platecount_gateway.lims.records.record_types import PLATES
from platecount_gateway.lims.records.unit_of_work import begin_read, begin_write
from platecount_gateway.pipeline import plate_metrics
from platecount_gateway.pipeline.stage_metrics import stage
from platecount_gateway.pipeline.uploads import photo_key

MOST_ATTEMPTS = 8
MOST_INTERRUPTIONS = 30
"""An attempt that ended with the server may not be the photo's doing, so it gets more."""
ATTEMPTS_BEFORE_ISOLATION = 3
LONGEST_PAUSE_SECONDS = 30
JOBS = Counter("platecount_queue_attempts", "Attempts at queued photos.", ["outcome"])
log = structlog.get_logger()
_isolation = threading.Lock()
"""A photo that brings a service down must not take the same neighbours with it every time."""


class QueueWorker:
    def __init__(
        self, deps: Dependencies, lease_seconds: float, retry_seconds: float = 0.5
    ) -> None:
        self._deps, self._lease_seconds, self._retry_seconds = deps, lease_seconds, retry_seconds
        self._must_check_pipeline = True
        # A rate needs the zero before the first failure.
        JOBS.labels(readings.FAILED)

    def run_once(self) -> bool:
        """Attempts one photo, if any is due."""
        if self._must_check_pipeline:
            # An outage is nobody's photo's fault, so it must not use up their attempts.
            self._deps.pipeline.check()
            self._must_check_pipeline = False
        if (job := leases.claim(self._deps.database, jobs, self._lease_seconds)) is None:
            return False
        with (
            tracing.span("count", "CONSUMER", job.trace, plate_id=job.plate_id),
            _isolation if job.attempts >= ATTEMPTS_BEFORE_ISOLATION else nullcontext(),
        ):
            self._attempt(job)
        return True

    def _attempt(self, job: Row[Any]) -> None:
        not_the_photos_fault: tuple[type[Exception], ...] = (
            NotReadyError,
            DeadlineError,
            ThrottledError,
        )
        try:
            if job.attempts >= (MOST_ATTEMPTS if job.last_error else MOST_INTERRUPTIONS):
                cause = job.last_error or "the server stopped while counting it"
                raise BadInputError(
                    f"counting failed {job.attempts} times: {cause}", Reason.COUNTING_FAILED
                )
            measurements = self._measure(job)
            not_the_photos_fault += (UnavailableError,)
            self._finish(job, measurements)
        except (BadInputError, NotFoundError) as error:
            self._finish(job, error)
        except Exception as error:
            self._must_check_pipeline = True
            JOBS.labels("retried").inc()
            if isinstance(error, not_the_photos_fault):
                self._release(job)
            else:
                cause = str(error) if isinstance(error, PlatecountError) else "an internal error"
                pause = min(self._retry_seconds * 2**job.attempts, LONGEST_PAUSE_SECONDS)
                leases.postpone(self._deps.database, jobs, job, pause, cause)
            raise

    def _release(self, job: Row[Any]) -> None:
        """Returns a photo to the queue as though it had not been tried."""
        this = jobs.update().where(jobs.c.plate_id == job.plate_id, jobs.c.reading == job.reading)
        with self._deps.database.begin_write() as connection:
            connection.execute(
                this.values(due=time.time() + 4 * self._retry_seconds, attempts=job.attempts)
            )

    def _measure(self, job: Row[Any]) -> Measurements:
        with begin_read(self._deps.database) as uow:
            plate = uow.get(PLATES, job.plate_id)
        wanted = readings.reading_of(plate, job.reading)
        dish = unpack(Dish, wanted.searched_dish) if wanted.HasField("searched_dish") else None
        search = Search(wanted.model_version, dish, read_barcodes=not plate.HasField("place"))
        return self._deps.pipeline.measure(PhotoReference(photo_key(wanted.photo_sha256)), search)

    def _finish(self, job: Row[Any], outcome: Measurements | PlatecountError) -> None:
        """Records measurements, or the reason that there will be none."""
        with stage("record"), begin_write(self._deps.database) as uow:
            if not leases.finish(uow.connection, jobs, job):
                return
            plate = uow.get(PLATES, job.plate_id)
            done = readings.reading_of(plate, job.reading)
            if plate.void_reason:
                # Its test may have been signed since, and a signed record does not change.
                return
            known_barcodes = len(plate.barcodes)
            if isinstance(outcome, PlatecountError):
                done.state = readings.FAILED
                done.failure, done.failure_reason = str(outcome), outcome.reason
            else:
                done.state = readings.COUNTED
                done.measurements_sha256 = readings.keep_measurements(uow, outcome)
                plate.barcodes.extend(
                    code for code in outcome.detection.barcodes if code not in plate.barcodes
                )
                if done.carried_from:
                    appending.carry_over(self._deps, uow, plate, done)
                readings.recount(self._deps, uow, done, readings.method_of(uow, plate))
            state = done.state
            version = done.model_version
            flags = tuple(done.flags)
            if not plate.HasField("place") and len(plate.barcodes) > known_barcodes:
                matching.match_by_barcode(self._deps, uow, plate)
            plates.save(self._deps, uow, plate, f"plate.{state}")
        JOBS.labels(state).inc()
        if state == readings.COUNTED:
            plate_metrics.counted(version, flags)
        log.info("reading", plate_id=plate.id, reading=job.reading, state=state)
