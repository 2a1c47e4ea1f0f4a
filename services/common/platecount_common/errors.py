"""The errors that a caller can act on, each with its gRPC, HTTP and exit status."""

from typing import ClassVar

LONGEST_MESSAGE = 1000


class PlatecountError(Exception):
    """The base of every error that platecount raises on purpose."""

    status: ClassVar[str] = "INTERNAL"
    http_status: ClassVar[int] = 500
    exit_status: ClassVar[int] = 1


class BadInputError(PlatecountError):
    """The photo, option or file is at fault, and the same call will fail again."""

    status = "INVALID_ARGUMENT"
    http_status = 400

    def about(self, source: str) -> "BadInputError":
        return BadInputError(f"{source}: {self}" if source else str(self))


class NotFoundError(PlatecountError):
    status = "NOT_FOUND"
    http_status = 404


class ExistsError(PlatecountError):
    status = "ALREADY_EXISTS"
    http_status = 409


class ConflictError(PlatecountError):
    """Somebody else changed the record first. Read it again."""

    status = "ABORTED"
    http_status = 409


class ThrottledError(PlatecountError):
    """Nothing was done. The same call may succeed after the wait."""

    status = "RESOURCE_EXHAUSTED"
    http_status = 429
    exit_status = 3

    def __init__(self, message: str, retry_seconds: float = 1.0) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds


class StateError(PlatecountError):
    """The call makes sense, but not as things stand: a signed record, or the wrong model."""

    status = "FAILED_PRECONDITION"
    http_status = 400


class UnavailableError(PlatecountError):
    """Something that the count needs is down. A later call may succeed."""

    status = "UNAVAILABLE"
    http_status = 503
    exit_status = 3


class AbsentError(UnavailableError):
    """A service says that it lacks something. It lives, so this call did not bring it down."""


class DeadlineError(PlatecountError):
    status = "DEADLINE_EXCEEDED"
    http_status = 504
    exit_status = 3


class UnauthenticatedError(PlatecountError):
    status = "UNAUTHENTICATED"
    http_status = 401
    exit_status = 4


class ForbiddenError(PlatecountError):
    status = "PERMISSION_DENIED"
    http_status = 403
    exit_status = 4


def status_of(error: Exception) -> str:
    return (error if isinstance(error, PlatecountError) else PlatecountError).status


def from_status(status: str, message: str) -> PlatecountError:
    kinds = {kind.status: kind for kind in PlatecountError.__subclasses__()}
    return kinds.get(status, PlatecountError)(message)
