"""The loop around every background job: it outlives any error."""

import threading
from collections.abc import Callable

import structlog

from platecount_common.errors import PlatecountError, ThrottledError
from platecount_common.rpc import calls

Chore = Callable[[threading.Event], None]
log = structlog.get_logger()


def repeat(
    name: str, step: Callable[[], object], pause_seconds: float, wake: threading.Event | None = None
) -> Chore:
    """Runs `step` again at once while it returns something true, and else after a pause."""

    def run(stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                with calls.scope():
                    if step():
                        continue
            except ThrottledError as refusal:
                log.info("chore waits", chore=name, problem=str(refusal))
                stop.wait(refusal.retry_seconds)
                continue
            except (PlatecountError, OSError) as error:
                log.warning("chore failed", chore=name, problem=str(error))
            except Exception:
                log.exception("chore failed", chore=name)
            if (wake or stop).wait(pause_seconds) and wake:
                wake.clear()

    return run
