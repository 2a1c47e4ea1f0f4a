"""The errors that a caller can act on, each with its gRPC status and exit status."""

from typing import ClassVar


class PlatecountError(Exception):
    """The base of every error that platecount raises on purpose."""

    status: ClassVar[str] = "INTERNAL"
    exit_status: ClassVar[int] = 1


class BadInputError(PlatecountError):
    """The photo, option or file is at fault, and the same call will fail again."""

    status = "INVALID_ARGUMENT"

    def about(self, source: str) -> "BadInputError":
        return BadInputError(f"{source}: {self}" if source else str(self))


class NotFoundError(PlatecountError):
    status = "NOT_FOUND"


class WrongModelError(PlatecountError):
    """A model is missing, damaged, or not the version that was asked for."""

    status = "FAILED_PRECONDITION"


class UnavailableError(PlatecountError):
    """Something that the count needs is down. A later call may succeed."""

    status = "UNAVAILABLE"
    exit_status = 3


class DeadlineError(PlatecountError):
    status = "DEADLINE_EXCEEDED"
    exit_status = 3


class UnauthenticatedError(PlatecountError):
    status = "UNAUTHENTICATED"
    exit_status = 4


class ForbiddenError(PlatecountError):
    status = "PERMISSION_DENIED"
    exit_status = 4


def from_status(status: str, message: str) -> PlatecountError:
    kinds = {kind.status: kind for kind in PlatecountError.__subclasses__()}
    return kinds.get(status, PlatecountError)(message)
