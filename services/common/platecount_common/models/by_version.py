"""Keeps what is made from the few models that are in use."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, TypeVar

MOST_LOADED = 4
"""Beside the model that a service was started with."""
T = TypeVar("T")


@dataclass
class _Slot(Generic[T]):
    loading: threading.Lock = field(default_factory=threading.Lock)
    value: T | None = None


class ByVersion(Generic[T]):
    """What is made from a model, for whichever version a call names. The least used are let go."""

    def __init__(self, first: str, make: Callable[[str], T]) -> None:
        """The first version is made now, and kept."""
        self.first, self._first_version, self._make = make(first), first, make
        self._slot: Callable[[str], _Slot[T]] = lru_cache(MOST_LOADED)(lambda _: _Slot())
        self._finding = threading.Lock()

    def __call__(self, version: str) -> T:
        if version == self._first_version:
            return self.first
        with self._finding:
            slot = self._slot(version)
        # A lock for each version, so that loading one holds up no count by another.
        with slot.loading:
            if slot.value is None:
                slot.value = self._make(version)
            return slot.value
