"""Accepts the ID tokens of one OpenID Connect provider."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jwt
import urllib3

from platecount.v1.access_pb2 import User
from platecount_common.errors import (
    BadInputError,
    ForbiddenError,
    UnauthenticatedError,
    UnavailableError,
)
from platecount_common.reasons import Reason
from platecount_common.roles import Role
from platecount_common.rpc.tls import is_loopback
from platecount_gateway.lims.records import checks

ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "ES256", "ES384", "EdDSA"]
ROLE_PREFIX = "platecount-"
"""So that the admin of some other application is not one here."""
TIMEOUT_SECONDS = CLOCK_SLACK_SECONDS = 10


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    role_claim: str

    def __post_init__(self) -> None:
        url = urllib3.util.parse_url(self.issuer)
        if not self.client_id or not (url.scheme == "https" or is_loopback(url.host or "")):
            raise BadInputError(
                "OpenID Connect needs an https issuer and a client id", Reason.SETTING_INVALID
            )

    @cached_property
    def _keys(self) -> jwt.PyJWKClient:
        url = f"{self.issuer.rstrip('/')}/.well-known/openid-configuration"
        keys_url = urllib3.request("GET", url, timeout=TIMEOUT_SECONDS, retries=False).json()[
            "jwks_uri"
        ]
        return jwt.PyJWKClient(keys_url, timeout=TIMEOUT_SECONDS)

    def identify(self, id_token: str) -> tuple[User, float]:
        """The user, and when they last proved who they are: never, if the provider does not say."""
        try:
            claims = jwt.decode(
                id_token,
                self._keys.get_signing_key_from_jwt(id_token).key,
                ALGORITHMS,
                audience=self.client_id,
                issuer=self.issuer,
                leeway=CLOCK_SLACK_SECONDS,
                options={"require": ["exp", "iat", "sub"]},
            )
        except (
            jwt.PyJWKClientConnectionError,
            urllib3.exceptions.HTTPError,
            KeyError,
            ValueError,
        ) as error:
            raise UnavailableError(
                "the identity provider is unavailable", Reason.IDENTITY_PROVIDER_UNAVAILABLE
            ) from error
        except (jwt.PyJWTError, TypeError) as error:
            raise UnauthenticatedError(
                f"the ID token is not valid: {error}", Reason.ID_TOKEN_INVALID
            ) from error
        if claims.get("azp", self.client_id) != self.client_id:
            raise UnauthenticatedError(
                "the ID token was issued to another client", Reason.ID_TOKEN_INVALID
            )
        full_name = claims.get("name") or claims.get("preferred_username") or claims["sub"]
        user = User(
            name=f"oidc/{checks.line('sub', claims['sub'])}",
            full_name=checks.line("name", full_name),
            role=self._role(claims),
        )
        return user, min(float(claims.get("auth_time", 0)), time.time())

    def _role(self, claims: dict[str, Any]) -> Role:
        value: Any = claims
        for key in [self.role_claim] if self.role_claim in claims else self.role_claim.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        granted = [
            role
            for role in Role
            if ROLE_PREFIX + role in (value if isinstance(value, list) else [value])
        ]
        if not granted:
            raise ForbiddenError(
                f"the claim {self.role_claim!r} holds no role such as {ROLE_PREFIX}viewer",
                Reason.ROLE_REQUIRED,
            )
        return granted[-1]
