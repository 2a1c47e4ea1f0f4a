"""People's accounts."""

import re
import secrets
import threading
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from platecount.v1.access_pb2 import UpdateUserRequest, User
from platecount_common.errors import BadInputError, ExistsError, StateError
from platecount_common.reasons import Reason
from platecount_common.roles import Role
from platecount_gateway.auth.throttle import reset_failures
from platecount_gateway.database.schema import sessions
from platecount_gateway.lims.records import checks
from platecount_gateway.lims.records.callers import role_named
from platecount_gateway.lims.records.documents import now
from platecount_gateway.lims.records.record_types import USERS
from platecount_gateway.lims.records.unit_of_work import UnitOfWork

PASSWORD_LENGTHS = range(12, 201)
LOCAL_NAME = re.compile(r"[a-z0-9][a-z0-9._@+-]{0,99}")
_hasher = PasswordHasher()
_hashing = threading.Semaphore(2)
"""Each hash takes 64 MiB."""


def create(uow: UnitOfWork, asked: User, password: str) -> User:
    name = asked.name.strip().lower()
    if not LOCAL_NAME.fullmatch(name):
        raise BadInputError(
            "a user's name is up to 100 letters, digits and . _ @ + -", Reason.FIELD_INVALID
        )
    if uow.find(USERS, name):
        raise ExistsError(f"there is already a user {name!r}", Reason.NAME_TAKEN)
    full_name = checks.identifier("full_name, which signatures show,", asked.full_name)
    user = User(
        name=name,
        full_name=full_name,
        role=role_named(asked.role),
        disabled=asked.disabled,
        password_time=now(),
    )
    uow.save(USERS, user, "user.created", password_hash=_hashed(password))
    return user


def update(uow: UnitOfWork, asked: UpdateUserRequest) -> User:
    user = uow.find(USERS, asked.name) or uow.get(USERS, asked.name.strip().lower())
    secret, was_last_admin = {}, admins(uow) == [user]
    if asked.HasField("full_name"):
        user.full_name = checks.identifier("full_name", asked.full_name)
    if asked.HasField("role"):
        user.role = role_named(asked.role)
    if asked.HasField("disabled"):
        user.disabled = asked.disabled
    if was_last_admin and (user.disabled or user.role != Role.ADMIN):
        raise StateError(
            f"{user.name} is the last admin: make someone else an admin first", Reason.LAST_ADMIN
        )
    if asked.HasField("password"):
        if not LOCAL_NAME.fullmatch(user.name):
            raise BadInputError(
                "this user logs in through OpenID Connect, and has no password here",
                Reason.PASSWORD_INVALID,
            )
        secret["password_hash"] = _hashed(asked.password)
        user.password_time.CopyFrom(now())
        reset_failures(uow, user.name)
    if uow.save(USERS, user, "user.updated", **secret):
        end_sessions(uow, user.name)
    return user


def admins(uow: UnitOfWork) -> list[User]:
    return [user for user in uow.all(USERS) if user.role == Role.ADMIN and not user.disabled]


def end_sessions(uow: UnitOfWork, name: str) -> None:
    uow.connection.execute(sessions.delete().where(sessions.c.user == name))


def is_right(password: str, password_hash: str | None) -> bool:
    """Takes as long for an unknown name, so that timing does not show who has an account."""
    try:
        with _hashing:
            return _hasher.verify(password_hash or _dummy_hash(), password[: PASSWORD_LENGTHS.stop])
    except VerificationError:
        return False


def _hashed(password: str) -> str:
    if len(password) not in PASSWORD_LENGTHS:
        raise BadInputError(
            f"a password is {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters",
            Reason.PASSWORD_INVALID,
        )
    with _hashing:
        return _hasher.hash(password)


@cache
def _dummy_hash() -> str:
    return _hasher.hash(secrets.token_hex())
