"""Every reason that an error can give, with what it means. The manual's reference is made from it.

A program acts on the name, which is the `reason` of `google.rpc.ErrorInfo` over gRPC, of the JSON
body over HTTP, and of `PlatecountError` in Python. A released name never changes; a message may.
"""

from enum import Enum, unique

DOMAIN = "platecount"


@unique
class Reason(Enum):
    # Any call
    INTERNAL = "Something unexpected went wrong. The server's log has the request id."
    INVALID_INPUT = "The input is at fault in a way that has no code of its own."
    DEADLINE_EXCEEDED = "The call did not finish before its deadline."
    SERVER_BUSY = "Too many calls are under way. Try again after the wait."
    SERVICE_UNREACHABLE = "A service did not answer."

    # Photos

    # Tables of counts, dilutions and CFU methods

    # Edits to a count

    # Data sets and training

    # Options and files on the command line

    # Models

    # Logging in and permissions

    # Samples, plates and signatures

    # Running an installation
