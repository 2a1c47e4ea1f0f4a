"""Photos in the object store: those of records are kept, and the rest expire."""

import hashlib
import re
from datetime import UTC, datetime, timedelta

from platecount_common.errors import BadInputError, NotFoundError
from platecount_common.imaging import photos
from platecount_common.plate.measurements import PhotoReference
from platecount_common.reasons import Reason
from platecount_common.storage import ObjectStore, check_key
from platecount_gateway.pipeline.stage_metrics import stage

UPLOADS, INBOX, PHOTOS = "uploads", "inbox", "photos"


def photo_key(sha256: str, prefix: str = PHOTOS) -> str:
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        raise BadInputError(
            "a photo's SHA-256 is 64 hexadecimal digits, in lower case", Reason.FIELD_INVALID
        )
    return f"{prefix}/{sha256}"


class Uploads:
    def __init__(self, store: ObjectStore, lifetime: timedelta, inbox: str = INBOX) -> None:
        self.store = store
        self._lifetime = lifetime
        self._inbox = check_key(inbox.strip("/"))

    def accept(self, content: bytes) -> PhotoReference:
        """Stores a photo until it expires."""
        return PhotoReference(photo_key(self._put(content, UPLOADS), UPLOADS), content)

    def keep(self, content: bytes) -> str:
        """Stores a record's photo, and returns its hash."""
        return self._put(content, PHOTOS)

    def _put(self, content: bytes, prefix: str) -> str:
        photos.check_size(len(content))
        sha256 = hashlib.sha256(content).hexdigest()
        with stage("store"):
            self.store.put(photo_key(sha256, prefix), content)
        return sha256

    def by_hash(self, sha256: str) -> bytes:
        try:
            return self.store.get(photo_key(sha256, UPLOADS))
        except NotFoundError:
            return self.store.get(photo_key(sha256))

    def refer(self, key: str) -> PhotoReference:
        """A photo that its owner put in the store. It never expires."""
        if not check_key(key).startswith(f"{self._inbox}/"):
            raise BadInputError(
                f"an object key must start with '{self._inbox}/'", Reason.OBJECT_KEY_INVALID
            )
        return PhotoReference(key)

    def sweep(self) -> int:
        return self.store.delete_older(UPLOADS, datetime.now(UTC) - self._lifetime)
