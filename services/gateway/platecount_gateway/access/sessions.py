"""Logging in, and the sessions that follow."""

import secrets
import time
from dataclasses import dataclass

from sqlalchemy import select

from platecount.v1.access_pb2 import User
from platecount_common.errors import ForbiddenError, UnauthenticatedError
from platecount_common.roles import Role
from platecount_gateway.access import accounts
from platecount_gateway.access.callers import Caller
from platecount_gateway.access.oidc import Provider
from platecount_gateway.access.throttle import count_attempt, forgive
from platecount_gateway.database import Database
from platecount_gateway.database.schema import sessions, users
from platecount_gateway.records.documents import sha256
from platecount_gateway.records.kinds import USERS
from platecount_gateway.records.ledger import Ledger, writing

PREFIX = "pcs_"
WRONG = "the name or the password is wrong"


@dataclass(frozen=True)
class Session:
    secret: str
    expires: float
    caller: Caller


@dataclass(frozen=True)
class Sessions:
    database: Database
    session_seconds: float
    signing_seconds: float
    provider: Provider | None = None

    def log_in(self, name: str, password: str) -> Session:
        name = self.check_password(name, password)
        with writing(self.database, f"user:{name}") as ledger:
            return self._start(ledger, ledger.get(USERS, name), time.time())

    def log_in_with(self, id_token: str) -> Session:
        user, authenticated = self._identify(id_token)
        with writing(self.database, f"user:{user.name}") as ledger:
            _follow_provider(ledger, user)
            return self._start(ledger, user, authenticated)

    def reauthenticate(self, caller: Caller, password: str, id_token: str) -> Caller:
        """Lets the caller's own session sign again."""
        caller.require_person("sign")
        if id_token:
            user, authenticated = self._identify(id_token)
            if user.name != caller.name:
                raise UnauthenticatedError(f"this is the session of {caller.full_name}")
        else:
            self.check_password(caller.name, password)
            authenticated = time.time()
        with writing(self.database, caller.actor) as ledger:
            if id_token:
                _follow_provider(ledger, user)
            own = sessions.update().where(sessions.c.sha256 == caller.session)
            if not ledger.connection.execute(own.values(authenticated=authenticated)).rowcount:
                raise UnauthenticatedError("the session has ended")
            ledger.log("user.reauthenticated", f"users/{caller.name}")
            return self._caller(ledger.get(USERS, caller.name), caller.session, authenticated)

    def _identify(self, id_token: str) -> tuple[User, float]:
        if self.provider is None:
            raise UnauthenticatedError("OpenID Connect is not set up")
        return self.provider.identify(id_token)

    def check_password(self, name: str, password: str) -> str:
        """Returns the account's name as it is stored."""
        name = name.strip().lower()
        if not accounts.LOCAL_NAME.fullmatch(name):
            raise UnauthenticatedError(WRONG)
        # The attempt counts as failed until it proves right, so guesses sent at once gain nothing.
        with writing(self.database) as ledger:
            count_attempt(ledger, name)
            password_hash = ledger.connection.scalar(
                select(users.c.password_hash).where(users.c.id == name)
            )
        right = accounts.is_right(password, password_hash)
        with writing(self.database) as ledger:
            if right:
                forgive(ledger, name)
            elif password_hash:
                ledger.log("user.log_in_failed", f"users/{name}")
        if not right:
            raise UnauthenticatedError(WRONG)
        return name

    def _start(self, ledger: Ledger, user: User, authenticated: float) -> Session:
        if user.disabled:
            raise ForbiddenError(f"the account {user.name} is disabled")
        secret, expires = PREFIX + secrets.token_urlsafe(32), time.time() + self.session_seconds
        ledger.connection.execute(sessions.delete().where(sessions.c.expires < time.time()))
        row = {
            "sha256": sha256(secret),
            "user": user.name,
            "authenticated": authenticated,
            "expires": expires,
        }
        ledger.connection.execute(sessions.insert(), row)
        ledger.log("user.logged_in", f"users/{user.name}")
        return Session(secret, expires, self._caller(user, sha256(secret), authenticated))

    def caller_of(self, ledger: Ledger, secret: str) -> Caller | None:
        query = select(sessions).where(
            sessions.c.sha256 == sha256(secret), sessions.c.expires > time.time()
        )
        row = ledger.connection.execute(query).first()
        return (
            self._caller(ledger.get(USERS, row.user), row.sha256, row.authenticated)
            if row
            else None
        )

    def log_out(self, caller: Caller) -> None:
        if caller.session:
            with writing(self.database, caller.actor) as ledger:
                accounts.end_sessions(ledger, caller.name)
                ledger.log("user.logged_out", f"users/{caller.name}")

    def _caller(self, user: User, session: str, authenticated: float) -> Caller:
        return Caller(
            user.name,
            Role(user.role),
            user.full_name,
            session,
            authenticated + self.signing_seconds,
        )


def _follow_provider(ledger: Ledger, user: User) -> None:
    known = ledger.find(USERS, user.name)
    user.disabled = bool(known and known.disabled)
    action = "user.updated" if known else "user.created"
    ledger.save(USERS, user, action, "as the identity provider says")
