"""Calling a service: one channel, the deadline and request id passed on, errors that name it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from platecount.core import calls
from platecount.core.errors import DeadlineError, UnavailableError, from_status
from platecount.core.photos import MAX_BYTES
from platecount.core.rpc.tls import Tls

MAX_MESSAGE_BYTES = MAX_BYTES + 2**20
CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.enable_http_proxy", 0),
]
RELAYED = ("platecount-error", "1")
"""Marks an error whose message a service wrote, as opposed to gRPC itself."""


class Peer:
    def __init__(self, name: str, address: str, tls: Tls | None = None) -> None:
        self.name = name
        self.channel = (
            grpc.secure_channel(address, tls.for_client(), CHANNEL_OPTIONS)
            if tls
            else grpc.insecure_channel(address, CHANNEL_OPTIONS)
        )

    @contextmanager
    def call(self, *headers: tuple[str, str]) -> Iterator[dict[str, Any]]:
        """Yields the keyword arguments for a stub's method."""
        metadata = [(calls.REQUEST_ID_HEADER, calls.current().request_id), *headers]
        try:
            yield {"timeout": calls.seconds_left(), "metadata": metadata}
        except grpc.RpcError as error:
            status, details = error.code().name, error.details() or ""
            if RELAYED in [tuple(item) for item in error.trailing_metadata() or ()]:  # type: ignore[arg-type]
                raise from_status(status, details) from None
            if status == DeadlineError.status:
                raise DeadlineError(f"the {self.name} did not answer in time") from None
            raise UnavailableError(f"the {self.name} is unavailable: {details}") from None

    def check(self) -> None:
        with self.call() as call:
            stub: Any = health_pb2_grpc.HealthStub(self.channel)
            reply = stub.Check(
                health_pb2.HealthCheckRequest(), **call | {"timeout": calls.PROBE_SECONDS}
            )
        if reply.status != health_pb2.HealthCheckResponse.SERVING:
            raise UnavailableError(f"the {self.name} is not ready")
