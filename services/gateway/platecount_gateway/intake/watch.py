"""Takes photos and worklists from a folder. It never moves, changes or deletes a file."""

import os
import time
from pathlib import Path

import structlog

from platecount.core import photo_files, photos, tables
from platecount.core.errors import BadInputError, ExistsError, NotFoundError, StateError
from platecount.v1.plates_pb2 import NewReading, SubmitPlateRequest
from platecount_gateway.intake import planning, submission
from platecount_gateway.intake.worklist import read_worklist
from platecount_gateway.records.documents import sha256
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import reading, writing

ACTOR = "system:watched-folder"
WORKLISTS = (".csv", ".tsv", ".xlsx")
UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".filepart")
PATIENCE = 30
"""An unreadable photo may be a stalled copy. It is taken after this many settling times."""
log = structlog.get_logger()

Stamp = tuple[int, int]


class Watcher:
    def __init__(self, lab: Lab, folder: Path, settle_seconds: float) -> None:
        if not folder.is_dir():
            raise BadInputError(f"{folder} is not a folder to watch")
        self._lab, self._folder, self._settle_seconds = lab, folder, settle_seconds
        self._still_since: dict[Path, tuple[Stamp, float]] = {}
        self._done: dict[Path, Stamp] = {}
        self._unreadable: dict[Path, Stamp] = {}

    def step(self) -> None:
        stamps, now = self._stamps(), time.monotonic()
        self._done = {path: stamp for path, stamp in self._done.items() if path in stamps}
        self._unreadable = {
            path: stamp for path, stamp in self._unreadable.items() if stamps.get(path) == stamp
        }
        earlier = self._still_since
        self._still_since = {
            path: earlier[path] if path in earlier and earlier[path][0] == stamp else (stamp, now)
            for path, stamp in stamps.items()
            if self._done.get(path) != stamp and stamp[0]
        }
        for path, (stamp, since) in sorted(
            self._still_since.items(),
            key=lambda item: (item[0].suffix.lower() not in WORKLISTS, item),
        ):
            if now - since >= self._settle_seconds * (PATIENCE if path in self._unreadable else 1):
                self._take(path, stamp)

    def _stamps(self) -> dict[Path, Stamp]:
        stamps = {}
        for root, folders, names in os.walk(self._folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in names:
                path = Path(root, name)
                if not name.startswith((".", "~$")) and not name.lower().endswith(
                    (*UNFINISHED, photo_files.OVERLAY_SUFFIX)
                ):
                    stamps[path] = _stamp(path)
        return stamps

    def _take(self, path: Path, stamp: Stamp) -> None:
        is_worklist = path.suffix.lower() in WORKLISTS
        try:
            if is_worklist or photo_files.is_photo(path):
                content = photo_files.read_file(path)
                if _stamp(path) != stamp:
                    return
                if is_worklist:
                    self._import(content[: tables.MAX_BYTES + 1])
                elif not self._submit(path, content):
                    self._unreadable[path] = stamp
                    return
        except (BadInputError, ExistsError, NotFoundError, StateError) as error:
            if isinstance(error.__cause__, OSError) and path not in self._unreadable:
                # On Windows a file is locked while it is being copied.
                self._unreadable[path] = stamp
                return
            log.warning("a watched file was refused", file=self._name(path), problem=str(error))
            with writing(self._lab.database, ACTOR) as ledger:
                ledger.log("file.refused", f"files/{self._name(path)}", reason=str(error)[:1000])
        self._done[path] = stamp

    def _import(self, content: bytes) -> None:
        """Only once: after a restart it must not undo what people have changed since."""
        listed = read_worklist(content)
        request_id = f"watched:{sha256(content)}"
        with writing(self._lab.database, ACTOR) as ledger:
            if not submission.was_submitted(ledger, request_id):
                planning.plan(self._lab, ledger, listed)
                submission.remember(ledger, request_id)

    def _submit(self, path: Path, content: bytes) -> bool:
        request_id = f"watched:{self._name(path)}:{sha256(content)}"
        with reading(self._lab.database) as ledger:
            if submission.was_submitted(ledger, request_id):
                return True
        if path not in self._unreadable and not photos.is_whole(content):
            return False
        request = SubmitPlateRequest(
            request_id=request_id, file_name=self._name(path), reading=NewReading(content=content)
        )
        submission.submit(self._lab, ACTOR, request)
        return True

    def _name(self, path: Path) -> str:
        name = path.relative_to(self._folder).as_posix()
        return "".join(letter if letter.isprintable() else "?" for letter in name)[-400:]


def _stamp(path: Path) -> Stamp:
    """Size and time. Only a regular file has a size here, so a link is never followed."""
    try:
        status = path.lstat()
    except OSError:
        return 0, 0
    return (0 if path.is_symlink() or not path.is_file() else status.st_size), status.st_mtime_ns
