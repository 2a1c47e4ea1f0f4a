"""Hands tiles to a Triton on this host through memory that both map, in place of a socket.

Only inputs go this way. A request that outlives its deadline can then spoil no other's answer.
"""

import mmap
import os
import socket
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import structlog
from tritonclient.utils import InferenceServerException

from platecount_common.arrays import Array
from platecount_common.rpc import calls

FOLDER = Path("/dev/shm")
PREFIX = "platecount-"
SLOTS, SLOT_BYTES = 4, 8 * 2**20
LEAST_BYTES = 2**20
"""Below this a socket is as quick."""
RETRY_SECONDS = 60.0
log = structlog.get_logger()


@dataclass(frozen=True, eq=False)
class _Region:
    name: str
    memory: mmap.mmap
    sign_of_life: socket.socket
    free: list[int]


class SharedMemory:
    def __init__(self, client: Any) -> None:
        self._client, self._lock = client, threading.Lock()
        self._region: _Region | None = None
        self._next_try = 0.0

    @contextmanager
    def reservation(self, images: Array) -> Iterator[tuple[str, int] | None]:
        """Yields the region's name and the images' offset in it, or None if they must be sent."""
        taken = self._take() if LEAST_BYTES <= images.nbytes <= SLOT_BYTES else None
        if taken is None:
            yield None
            return
        region, offset = taken
        try:
            np.ndarray(images.shape, np.uint8, region.memory, offset)[...] = images
            yield region.name, offset
        finally:
            region.free.append(offset)

    def forget(self, name: str) -> None:
        """For a region that Triton no longer knows, as after a restart."""
        with self._lock:
            if self._region and self._region.name == name:
                self._region = None

    def _take(self) -> tuple[_Region, int] | None:
        # Whoever would wait for the lock does better to use the socket.
        if not self._lock.acquire(timeout=0.01):
            return None
        try:
            if (
                self._region is None
                and sys.platform == "linux"
                and time.monotonic() >= self._next_try
            ):
                self._next_try = time.monotonic() + RETRY_SECONDS
                try:
                    self._release_orphans()
                    self._region = self._register()
                except (OSError, InferenceServerException) as error:
                    log.info("no memory is shared with triton", problem=str(error))
            region = self._region
            return (region, region.free.pop()) if region and region.free else None
        finally:
            self._lock.release()

    def _register(self) -> _Region:
        name, size = PREFIX + uuid.uuid4().hex, SLOTS * SLOT_BYTES
        sign_of_life = _claim(name)
        descriptor = os.open(FOLDER / name, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600)
        try:
            # Where there is no room, this raises. A write to a page that has none would kill us.
            os.posix_fallocate(descriptor, 0, size)
            memory = mmap.mmap(descriptor, size)
            self._client.register_system_shared_memory(
                name, f"/{name}", size, client_timeout=calls.PROBE_SECONDS
            )
        finally:
            # Both sides have mapped it. Without a name, it goes when they do.
            os.close(descriptor)
            (FOLDER / name).unlink()
        return _Region(name, memory, sign_of_life, list(range(0, size, SLOT_BYTES)))

    def _release_orphans(self) -> None:
        """Triton keeps the regions of a process that has gone, until it is told."""
        status = self._client.get_system_shared_memory_status(client_timeout=calls.PROBE_SECONDS)
        named = {*status.regions, *(path.name for path in FOLDER.glob(f"{PREFIX}*"))}
        for name in (name for name in named if name.startswith(PREFIX)):
            with suppress(OSError), _claim(name):
                self._client.unregister_system_shared_memory(
                    name, client_timeout=calls.PROBE_SECONDS
                )
                (FOLDER / name).unlink(missing_ok=True)


def _claim(name: str) -> socket.socket:
    """Raises while the name's owner lives: the kernel frees an abstract socket, however it ends."""
    holder = socket.socket(socket.AF_UNIX)
    try:
        holder.bind(f"\0{name}")
    except OSError:
        holder.close()
        raise
    return holder
