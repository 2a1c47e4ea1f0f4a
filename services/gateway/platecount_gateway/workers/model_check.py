"""Checks, as a server starts, that a promoted model is there. Photos wait until one is."""

import threading

import structlog

from platecount_gateway.lims import models
from platecount_gateway.lims.dependencies import Dependencies
from platecount_gateway.lims.pinning import promoted, version_for
from platecount_gateway.lims.records.record_types import MODELS
from platecount_gateway.lims.records.unit_of_work import begin_read

log = structlog.get_logger()


class ModelCheck:
    def __init__(self, deps: Dependencies) -> None:
        self._deps, self._registered, self._missing = deps, False, ""
        self.has_model = threading.Event()
        """Set while a promoted model is there to count."""

    def run_once(self) -> None:
        """Part of the health check, since the store may be down as the server starts."""
        deps = self._deps
        with begin_read(deps.database) as uow:
            # Records that were restored under a running server may not name its model.
            known = uow.find(MODELS, deps.pipeline.bundle.version)
        if not (self._registered and known):
            self.has_model.clear()
            models.register_startup_model(deps)
            self._registered = True
        if not self.has_model.is_set() and self._finds_model():
            self.has_model.set()
            deps.plates_waiting.set()

    def _finds_model(self) -> bool:
        with begin_read(self._deps.database) as uow:
            version, chosen = version_for(self._deps, uow), promoted(uow)
        if chosen and models.is_stored(self._deps, version):
            return True
        if version != self._missing:
            log.error(
                "the model that counted these records is gone, so photos wait:"
                " register it again and promote it, or promote another",
                missing=version,
            )
        self._missing = version
        return False
