"""Wraps every call, over either transport: request id, deadline, guard, a log line and metrics."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import grpc
import structlog
from prometheus_client import Counter, Gauge, Histogram

from platecount.core import calls
from platecount.core.errors import PlatecountError

Guard = Callable[[str, Mapping[str, str]], None]
"""Given a method's name and the call's metadata, raises unless the call may go on."""

REQUESTS = Counter("platecount_rpc_requests", "Finished RPCs.", ["method", "status"])
SECONDS = Histogram("platecount_rpc_seconds", "How long RPCs took.", ["method"])
ACTIVE = Gauge("platecount_rpc_active", "RPCs in progress.", ["method"])
MAX_REQUEST_ID = 128
log = structlog.get_logger()


@contextmanager
def serving(
    method: str, metadata: Mapping[str, str], seconds: float | None, guard: Guard | None
) -> Iterator[None]:
    """An unexpected error is logged, and leaves as one that tells only its request id."""
    request_id = metadata.get(calls.REQUEST_ID_HEADER, "")[:MAX_REQUEST_ID]
    started, status, problem = time.perf_counter(), "CANCELLED", ""
    with calls.scope(request_id, seconds) as call, ACTIVE.labels(method).track_inprogress():
        try:
            if guard:
                guard(method, metadata)
            yield
            status = "OK"
        except PlatecountError as error:
            status, problem = error.status, str(error)
            raise
        except grpc.RpcError:
            raise
        except Exception as error:
            log.exception("unexpected error", request_id=call.request_id)
            status = PlatecountError.status
            raise PlatecountError(f"internal error in request {call.request_id}") from error
        finally:
            taken = time.perf_counter() - started
            REQUESTS.labels(method, status).inc()
            SECONDS.labels(method).observe(taken)
            log.info(
                "rpc",
                method=method,
                status=status,
                problem=problem,
                seconds=round(taken, 4),
                request_id=call.request_id,
            )
