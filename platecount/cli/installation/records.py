"""Opens an installation's records for the commands that work on them directly."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from platecount_gateway.records.ledger import Ledger


@contextmanager
def console_ledger(data_dir: Path, create: bool = False) -> Iterator["Ledger"]:
    """What is done here goes into the audit trail under the operating system's user."""
    from platecount.server.settings import Deployment
    from platecount_gateway.access.callers import console_actor
    from platecount_gateway.records.ledger import writing

    database = Deployment.from_environment().database(data_dir, create)
    with writing(database, console_actor()) as ledger:
        yield ledger
