"""Who may call what."""

from collections.abc import Mapping

from platecount.core.errors import ForbiddenError, UnauthenticatedError
from platecount.core.roles import Role
from platecount_gateway.tokens import Tokens

LEAST_ROLE = {
    "CountPlate": Role.TECHNICIAN,
    "CountPlateUpload": Role.TECHNICIAN,
    "CountPlates": Role.TECHNICIAN,
}


def guard(tokens: Tokens, method: str, metadata: Mapping[str, str]) -> None:
    scheme, _, secret = metadata.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise UnauthenticatedError("a token is needed: send 'authorization: Bearer TOKEN'")
    role, needed = tokens.role_of(secret.strip()), LEAST_ROLE.get(method, Role.ADMIN)
    if role is None:
        raise UnauthenticatedError("the token is unknown or has been revoked")
    if not role.includes(needed):
        raise ForbiddenError(f"{method} needs the role {needed}, and this token's is {role}")
