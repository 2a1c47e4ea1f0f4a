"""Wraps every RPC: request id, deadline, authorisation, errors, a log line and metrics."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import grpc
import structlog
from prometheus_client import Counter, Gauge, Histogram

from platecount.core import calls
from platecount.core.errors import PlatecountError
from platecount.core.rpc.client import RELAYED

Guard = Callable[[str, Mapping[str, str]], None]
"""Given a method's name and the call's metadata, raises unless the call may go on."""

REQUESTS = Counter("platecount_rpc_requests", "Finished RPCs.", ["method", "status"])
SECONDS = Histogram("platecount_rpc_seconds", "How long RPCs took.", ["method"])
ACTIVE = Gauge("platecount_rpc_active", "RPCs in progress.", ["method"])
MAX_REQUEST_ID = 128
log = structlog.get_logger()


class Interceptor(grpc.ServerInterceptor):
    def __init__(self, guard: Guard | None) -> None:
        self._guard = guard

    def intercept_service(self, continuation: Any, handler_call_details: Any) -> Any:
        handler, path = continuation(handler_call_details), handler_call_details.method
        if handler is None or not path.startswith("/platecount."):
            return handler
        method = path.rsplit("/", 1)[1]
        shape = "_".join(
            "stream" if s else "unary"
            for s in (handler.request_streaming, handler.response_streaming)
        )
        behaviour = getattr(handler, shape)

        # Every handler is declared to take a stream, which looks the same on the wire. gRPC then
        # reads no request, and so no photo, until the guard has passed.
        def run(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
            request = requests if handler.request_streaming else next(requests, None)
            return behaviour(request or handler.request_deserializer(b""), context)

        def answer(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
            with self._serving(method, context):
                return run(requests, context)

        def stream(requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
            with self._serving(method, context):
                yield from run(requests, context)

        codecs = (handler.request_deserializer, handler.response_serializer)
        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(stream, *codecs)
        return grpc.stream_unary_rpc_method_handler(answer, *codecs)

    @contextmanager
    def _serving(self, method: str, context: grpc.ServicerContext) -> Iterator[None]:
        metadata = {
            key: value for key, value in context.invocation_metadata() if isinstance(value, str)
        }
        request_id = metadata.get(calls.REQUEST_ID_HEADER, "")[:MAX_REQUEST_ID]
        started, status, problem = time.perf_counter(), "CANCELLED", ""
        with (
            calls.scope(request_id, context.time_remaining()) as call,
            ACTIVE.labels(method).track_inprogress(),
        ):
            try:
                if self._guard:
                    self._guard(method, metadata)
                yield
                status = "OK"
            except PlatecountError as error:
                status, problem = error.status, str(error)
            except grpc.RpcError:
                raise
            except Exception:
                log.exception("unexpected error", request_id=call.request_id)
                status, problem = "INTERNAL", f"internal error in request {call.request_id}"
            finally:
                seconds = time.perf_counter() - started
                REQUESTS.labels(method, status).inc()
                SECONDS.labels(method).observe(seconds)
                log.info(
                    "rpc", method=method, status=status, problem=problem,
                    seconds=round(seconds, 4), request_id=call.request_id,
                )  # fmt: skip
        if status != "OK":
            context.set_trailing_metadata((RELAYED,))
            context.abort(grpc.StatusCode[status], problem[:1000])
