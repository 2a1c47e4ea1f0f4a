"""The database's format: which it has, which is the newest, and migrating between them."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import Connection

from platecount_common.errors import StateError
from platecount_common.reasons import Reason


def upgrade(connection: Connection, revision: str = "head") -> None:
    try:
        command.upgrade(_config(connection), revision)
    except CommandError as error:
        raise StateError(
            f"these records were written by a newer platecount: {error}", Reason.FORMAT_MISMATCH
        ) from error


def format_of(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def newest_format() -> str | None:
    return ScriptDirectory.from_config(_config()).get_current_head()


def _config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", f"{__package__}:migrations")
    return config
