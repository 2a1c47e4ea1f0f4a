"""Photos that are sent to be counted: stored under their hash, and deleted once they expire."""

import hashlib
import threading
from datetime import UTC, datetime, timedelta

import structlog

from platecount.core import photos
from platecount.core.errors import BadInputError, PlatecountError
from platecount.core.measurements import PhotoReference
from platecount.core.store import ObjectStore, check_key

UPLOADS, INBOX = "uploads", "inbox"
SWEEP_SECONDS = 300
log = structlog.get_logger()


class Uploads:
    def __init__(self, store: ObjectStore, lifetime: timedelta) -> None:
        self.store, self._lifetime = store, lifetime

    def accept(self, content: bytes) -> PhotoReference:
        photos.check_size(len(content))
        key = f"{UPLOADS}/{hashlib.sha256(content).hexdigest()}"
        self.store.put(key, content)
        return PhotoReference(key, content)

    def refer(self, key: str) -> PhotoReference:
        """A photo that its owner put in the store. It never expires."""
        if not check_key(key).startswith(f"{INBOX}/"):
            raise BadInputError(f"an object key must start with '{INBOX}/'")
        return PhotoReference(key)

    def sweep(self) -> int:
        return self.store.delete_older(UPLOADS, datetime.now(UTC) - self._lifetime)

    def sweep_until(self, stop: threading.Event) -> None:
        while True:
            try:
                self.sweep()
            except (PlatecountError, OSError) as error:
                log.warning("expired uploads were not deleted", problem=str(error))
            if stop.wait(SWEEP_SECONDS):
                return
