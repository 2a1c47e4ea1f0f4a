"""The request id and the deadline that follow one count through every service."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from platecount.core.errors import DeadlineError

DEFAULT_SECONDS = 120.0
PROBE_SECONDS = 2.0
REQUEST_ID_HEADER = "x-request-id"


@dataclass(frozen=True)
class Call:
    request_id: str = ""
    deadline: float = float("inf")


_call: ContextVar[Call] = ContextVar("call")


def current() -> Call:
    return _call.get(Call())


def seconds_left() -> float:
    """The time-out for the next onward call, which always has one."""
    left = current().deadline - time.monotonic()
    if left <= 0:
        raise DeadlineError("the deadline passed")
    return min(left, DEFAULT_SECONDS)


@contextmanager
def scope(request_id: str = "", seconds: float | None = None) -> Iterator[Call]:
    deadline = float("inf") if seconds is None else time.monotonic() + seconds
    call, outer = Call(request_id or uuid.uuid4().hex, deadline), current()
    _call.set(call)
    try:
        yield call
    finally:
        # Not `reset`: an abandoned stream is closed from whichever thread collects it.
        _call.set(outer)
