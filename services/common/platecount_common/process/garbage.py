"""Frees what a server's calls leave behind.

A library's error often refers to itself through its traceback, and so keeps the call's photo until
cycles are collected. Python collects them by the number of objects, however large they are.
Sixty refused photos of 4 MB take a gateway from 111 MB to 1 GB without this, and to 114 MB with it.
"""

import gc
import threading
import time

from platecount_common.process import allocator

SOONEST_SECONDS, LATEST_SECONDS = 0.05, 1.0
IDLE_SHARE = 0.1
"""Of a core."""
WORK_SECONDS_A_TRIM = 1.0
"""The next photo must fetch trimmed pages again, so a lone call is not followed by a trim."""


def collect_until(stopping: threading.Event, failed: threading.Event) -> None:
    """Collects soon after `failed` is set, and now and then for errors that a library hid.

    When a spell of work ends, the memory that it took goes back to the system.
    """
    # What start-up made is nearly all there is. Without it a collection takes a few milliseconds.
    gc.freeze()
    last = time.monotonic()
    work_at_last = work_at_trim = time.process_time()
    while not stopping.wait(SOONEST_SECONDS):
        if not failed.is_set() and time.monotonic() - last < LATEST_SECONDS:
            continue
        work = time.process_time()
        is_idle = work - work_at_last < IDLE_SHARE * (time.monotonic() - last)
        is_due_a_trim = is_idle and work - work_at_trim > WORK_SECONDS_A_TRIM
        if failed.is_set() or not is_idle or is_due_a_trim:
            failed.clear()
            gc.collect()
        if is_due_a_trim:
            allocator.trim()
            work_at_trim = work
        last, work_at_last = time.monotonic(), time.process_time()
