"""Our errors as gRPC statuses, and back."""

import grpc
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status

from platecount_common.errors import (
    LONGEST_MESSAGE,
    AbsentError,
    DeadlineError,
    PlatecountError,
    ThrottledError,
    UnavailableError,
    from_status,
)

RELAYED = "platecount-error"
"""Marks an error whose message a service wrote, as opposed to gRPC itself."""
DETAILS, PUSHBACK = "grpc-status-details-bin", "grpc-retry-pushback-ms"


def abort(context: grpc.ServicerContext, error: PlatecountError) -> None:
    code, message = grpc.StatusCode[error.status], str(error)[:LONGEST_MESSAGE]
    trailers: list[tuple[str, str | bytes]] = [(RELAYED, "1")]
    if isinstance(error, ThrottledError):
        retry, status = RetryInfo(), Status(code=code.value[0], message=message)
        retry.retry_delay.FromMilliseconds(round(error.retry_seconds * 1000))
        status.details.add().Pack(retry)
        # The first is for programs to read, and the second for gRPC's own retries.
        trailers += [
            (DETAILS, status.SerializeToString()),
            (PUSHBACK, str(retry.retry_delay.ToMilliseconds())),
        ]
    context.set_trailing_metadata(tuple(trailers))
    context.abort(code, message)


def error_of(failure: grpc.RpcError, peer: str) -> PlatecountError:
    status, details = failure.code().name, failure.details() or ""
    trailers: dict[str, str] = dict(failure.trailing_metadata() or ())  # type: ignore[arg-type]
    if PUSHBACK in trailers and status == ThrottledError.status:
        return ThrottledError(details, int(trailers[PUSHBACK]) / 1000)
    if RELAYED in trailers:
        if status == UnavailableError.status:
            return AbsentError(details)
        return from_status(status, details)
    if status == DeadlineError.status:
        return DeadlineError(f"the {peer} did not answer in time")
    return UnavailableError(f"the {peer} is unavailable: {details}")
