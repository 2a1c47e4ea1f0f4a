"""Puts every gRPC call through `serving`, and turns its errors into statuses."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from platecount.core.errors import PlatecountError
from platecount.core.rpc.client import RELAYED
from platecount.core.rpc.serving import Guard, serving

LONGEST_MESSAGE = 1000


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
        try:
            with serving(method, metadata, context.time_remaining(), self._guard):
                yield
        except PlatecountError as error:
            context.set_trailing_metadata((RELAYED,))
            context.abort(grpc.StatusCode[error.status], str(error)[:LONGEST_MESSAGE])
