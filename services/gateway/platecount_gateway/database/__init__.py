"""The gateway's database: opening it, and bringing its schema up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import URL, Connection, create_engine
from sqlalchemy.exc import OperationalError

from platecount.core.errors import UnavailableError

FILE = "platecount.sqlite"


class Database:
    def __init__(self, data_dir: Path) -> None:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._engine = create_engine(URL.create("sqlite", database=str(data_dir / FILE)))
        with self.transaction() as connection:
            # Two processes may open a new folder at once. The second waits here for the first.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", f"{__name__}:migrations")
            command.upgrade(config, "head")

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except OperationalError as error:
            raise UnavailableError(f"the database is unavailable: {error.orig}") from error
