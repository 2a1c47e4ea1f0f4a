"""Settles, as a server starts, which model counts. No photo is counted until that is done."""

import threading

import structlog
from sqlalchemy import select

from platecount_common.errors import NotFoundError, StateError
from platecount_gateway.records import models, plates
from platecount_gateway.records.kinds import MODELS, PLATES
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import reading, writing
from platecount_gateway.records.pinning import promoted, version_for
from platecount_gateway.records.readings import QUEUED, method_of, reading_of

log = structlog.get_logger()


class Adoption:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._registered, self._missing = lab, False, ""
        self.settled = threading.Event()
        """Set while a promoted model is there to count."""

    def step(self) -> None:
        """Part of the health check, since the store may be down as the server starts."""
        lab = self._lab
        with reading(lab.database) as ledger:
            # Records that were restored under a running server may not name its model.
            known = ledger.find(MODELS, lab.pipeline.bundle.version)
        if not (self._registered and known):
            self.settled.clear()
            models.register_own(lab)
            self._registered = True
        if not self.settled.is_set() and self._has_model():
            self._requeue_orphans()
            self.settled.set()
            lab.plates_waiting.set()

    def _has_model(self) -> bool:
        with reading(self._lab.database) as ledger:
            version, chosen = version_for(self._lab, ledger), promoted(ledger)
        if chosen and self._is_stored(version):
            return True
        if version != self._missing:
            log.error(
                "the model that counted these records is gone, so photos wait:"
                " register it again and promote it, or promote another",
                missing=version,
            )
        self._missing = version
        return False

    def _is_stored(self, version: str) -> bool:
        try:
            self._lab.pipeline.bundle_of(version)
        except (NotFoundError, StateError):
            return False
        return True

    def _requeue_orphans(self) -> None:
        """Photos that wait for a model which is gone get a new reading by the promoted one."""
        lab, columns = self._lab, PLATES.table.c
        awaited = select(columns.model_version).where(columns.state == QUEUED).distinct()
        with reading(lab.database) as ledger:
            versions = ledger.connection.scalars(awaited).all()
        gone = [version for version in versions if not self._is_stored(version)]
        with writing(lab.database) as ledger:
            for plate in ledger.all(
                PLATES, columns.state == QUEUED, columns.model_version.in_(gone)
            ):
                method, version = method_of(ledger, plate), reading_of(plate).model_version
                has_room = len(plate.readings) < plates.MOST_READINGS
                if has_room and version_for(lab, ledger, method) != version:
                    plates.count_again(lab, ledger, plate, method, "the model in use")
                    reason = f"model {version} is gone"
                    plates.revise(lab, ledger, plate, "plate.reading_added", reason)
