"""Frees what failed calls leave behind.

A library's error often refers to itself through its traceback, and so keeps the call's photo
until cycles are collected. Python collects them by the number of objects, however large they are.
"""

import gc
import threading
import time

SOONEST_SECONDS, LATEST_SECONDS = 0.05, 5.0


def collect_until(stopping: threading.Event, failed: threading.Event) -> None:
    """Collects soon after `failed` is set, and now and then for errors that a library hid."""
    # What start-up made is nearly all there is. Without it a collection takes a few milliseconds.
    gc.freeze()
    last = time.monotonic()
    while not stopping.wait(SOONEST_SECONDS):
        if failed.is_set() or time.monotonic() - last > LATEST_SECONDS:
            failed.clear()
            gc.collect()
            last = time.monotonic()
