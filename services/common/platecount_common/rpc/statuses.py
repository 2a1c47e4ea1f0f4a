"""Our errors as gRPC statuses with `google.rpc` details, and back."""

import grpc
from google.rpc.error_details_pb2 import ErrorInfo, RetryInfo
from google.rpc.status_pb2 import Status
from grpc_status import rpc_status

from platecount_common.errors import (
    DeadlineError,
    NotReadyError,
    PlatecountError,
    ThrottledError,
    UnavailableError,
    from_status,
)
from platecount_common.reasons import DOMAIN, Reason

MAX_MESSAGE_BYTES = 1000
"""A status travels in trailers, which gRPC limits to 8 KB."""
PUSHBACK = "grpc-retry-pushback-ms"


def to_status(error: PlatecountError) -> Status:
    message = str(error).encode(errors="replace")[:MAX_MESSAGE_BYTES].decode(errors="ignore")
    status = Status(code=grpc.StatusCode[error.status].value[0], message=message.strip())
    status.details.add().Pack(ErrorInfo(reason=error.reason, domain=DOMAIN))
    if isinstance(error, ThrottledError):
        retry = RetryInfo()
        retry.retry_delay.FromMilliseconds(round(error.retry_seconds * 1000))
        status.details.add().Pack(retry)
    return status


def abort(context: grpc.ServicerContext, error: PlatecountError) -> None:
    status = rpc_status.to_status(to_status(error))
    trailers = status.trailing_metadata
    if isinstance(error, ThrottledError):
        # gRPC's own retries read this, and not RetryInfo.
        trailers += ((PUSHBACK, str(round(error.retry_seconds * 1000))),)
    context.set_trailing_metadata(trailers)
    context.abort(status.code, status.details)


def from_rpc_error(failure: grpc.RpcError, service: str) -> PlatecountError:
    """A status without ErrorInfo comes from gRPC itself, and not from the service."""
    code, message = failure.code().name, failure.details() or ""
    info, retry = ErrorInfo(), RetryInfo()
    for detail in (rpc_status.from_call(failure) or Status()).details:
        if not detail.Unpack(info):
            detail.Unpack(retry)
    if info.domain != DOMAIN:
        if code == DeadlineError.status:
            return DeadlineError(f"the {service} did not answer in time", Reason.DEADLINE_EXCEEDED)
        return UnavailableError(
            f"the {service} is unavailable: {message}", Reason.SERVICE_UNREACHABLE
        )
    if code == ThrottledError.status:
        return ThrottledError(message, info.reason, retry.retry_delay.ToMilliseconds() / 1000)
    if code == UnavailableError.status:
        return NotReadyError(message, info.reason)
    return from_status(code, message, info.reason)
