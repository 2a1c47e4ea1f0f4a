"""API tokens. Only their hashes are stored."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from platecount.core.errors import BadInputError, NotFoundError
from platecount.core.roles import Role
from platecount_gateway.database import Database
from platecount_gateway.database.schema import tokens

LONGEST_NAME = 100


@dataclass(frozen=True)
class Token:
    name: str
    role: Role
    revoked: bool


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, role: Role) -> str:
        if not (name.strip() and name.isprintable() and len(name) <= LONGEST_NAME):
            raise BadInputError(f"a token's name is 1 to {LONGEST_NAME} printable characters")
        secret = f"pc_{secrets.token_urlsafe(32)}"
        row = {"name": name, "role": role, "sha256": _hash(secret), "created": datetime.now(UTC)}
        try:
            with self._database.transaction() as connection:
                connection.execute(tokens.insert(), row)
        except IntegrityError as error:
            raise BadInputError(f"a token named {name!r} already exists") from error
        return secret

    def revoke(self, name: str) -> None:
        change = tokens.update().where(tokens.c.name == name, tokens.c.revoked.is_(None))
        with self._database.transaction() as connection:
            if not connection.execute(change.values(revoked=datetime.now(UTC))).rowcount:
                raise NotFoundError(f"no token in use is named {name!r}")

    def all(self) -> list[Token]:
        with self._database.transaction() as connection:
            rows = connection.execute(select(tokens).order_by(tokens.c.name))
            return [Token(row.name, Role(row.role), row.revoked is not None) for row in rows]

    def role_of(self, secret: str) -> Role | None:
        query = select(tokens.c.role).where(
            tokens.c.sha256 == _hash(secret), tokens.c.revoked.is_(None)
        )
        with self._database.transaction() as connection:
            role = connection.scalar(query)
        return Role(role) if role else None

    def check(self) -> None:
        self.role_of("")


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
