"""Decides which calls a busy service takes on, so that it refuses the rest at once and cheaply.

Calls travel in lanes, so that a flood of one kind leaves room for the others. A call that waits
for its turn has not been read yet, and holds a thread but no photo.
"""

import random
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from prometheus_client import Gauge

from platecount_common.errors import BadInputError, ThrottledError
from platecount_common.rpc import calls

MOST_BYTES = 512 * 2**20
LONGEST_WAIT_SECONDS = 30.0
SHORTEST_RETRY_SECONDS = 0.5
WAITING_A_TURN = 4
CALLS = Gauge("platecount_lane_calls", "Calls that are running or waiting.", ["lane"])
PLACES = Gauge("platecount_lane_places", "The calls that a lane can hold.", ["lane"])
BYTES = Gauge("platecount_request_bytes", "The size of the requests in memory.")


class Lane:
    def __init__(self, name: str, at_once: int, waiting: int | None = None) -> None:
        self.name, self._at_once = name, at_once
        self.places = at_once + (WAITING_A_TURN * at_once if waiting is None else waiting)
        self._places, self._turns = threading.Semaphore(self.places), threading.Semaphore(at_once)
        self._usual_seconds = 0.0
        self._calls = CALLS.labels(name)
        PLACES.labels(name).set(self.places)

    @contextmanager
    def place(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise self._refusal()
        try:
            with self._calls.track_inprogress():
                yield
        finally:
            self._places.release()

    @contextmanager
    def turn(self) -> Iterator[None]:
        if not self._turns.acquire(timeout=min(calls.seconds_left(), LONGEST_WAIT_SECONDS)):
            raise self._refusal()
        started = time.monotonic()
        try:
            yield
        finally:
            self._turns.release()
            self._usual_seconds += 0.1 * (time.monotonic() - started - self._usual_seconds)

    def _refusal(self) -> ThrottledError:
        """Asks for about the time that the lane takes to empty, spread so that callers part."""
        to_empty = self._usual_seconds * self.places / self._at_once
        seconds = min(max(to_empty, SHORTEST_RETRY_SECONDS), LONGEST_WAIT_SECONDS)
        return busy(f"with {self.places} calls of this kind", seconds * random.uniform(1, 1.5))


def busy(doing: str, seconds: float) -> ThrottledError:
    return ThrottledError(
        f"the server is busy {doing}: try again in {seconds:.1f} s", retry_seconds=seconds
    )


def too_large(largest: int) -> BadInputError:
    return BadInputError(f"the request is over the limit of {largest:,} bytes")


@dataclass(frozen=True)
class Lanes:
    usual: Lane
    by_method: Mapping[str, Lane] = field(default_factory=dict)

    @classmethod
    def single(cls, at_once: int, waiting: int = 64) -> "Lanes":
        """For a service behind the gateways, which have done the refusing and send no photos."""
        return cls(Lane("work", at_once, waiting))

    def of(self, method: str) -> Lane:
        return self.by_method.get(method, self.usual)

    @property
    def places(self) -> int:
        return sum(lane.places for lane in {self.usual, *self.by_method.values()})


class Memory:
    """The bytes of all the requests that a service has read and not yet answered."""

    def __init__(self, most: int = MOST_BYTES) -> None:
        self.free, self.changed = most, threading.Condition()


class Holding:
    """One call's share of that."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._sizes, self._closed = memory, deque[int](), False

    def add(self, size: int, wait_seconds: float = 0) -> None:
        memory = self._memory
        with memory.changed:
            if not memory.changed.wait_for(
                lambda: self._closed or size <= memory.free, wait_seconds
            ):
                raise busy("with other large requests", random.uniform(2, 4))
            # A stream is read on a thread of its own, which can outlast the call.
            if not self._closed:
                self._sizes.append(size)
                self._take(size)

    def drop_oldest(self) -> None:
        with self._memory.changed:
            if self._sizes:
                self._take(-self._sizes.popleft())

    def close(self) -> None:
        with self._memory.changed:
            self._closed = True
            self._take(-sum(self._sizes))
            self._sizes.clear()

    def _take(self, size: int) -> None:
        self._memory.free -= size
        BYTES.inc(size)
        self._memory.changed.notify_all()
