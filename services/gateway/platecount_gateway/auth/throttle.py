"""Makes an account wait after wrong passwords."""

import math
import time

from sqlalchemy import select

from platecount_common.errors import ThrottledError
from platecount_common.reasons import Reason
from platecount_gateway.database.schema import log_in_failures
from platecount_gateway.lims.records.unit_of_work import UnitOfWork

FREE_ATTEMPTS, FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 5, 30, 900
DAY = 24 * 3600


def count_attempt(uow: UnitOfWork, name: str) -> None:
    table, now = log_in_failures, time.time()
    row = uow.connection.execute(
        select(table).where(table.c.name == name, table.c.wait_until > now - DAY)
    ).first()
    if row and row.wait_until > now:
        raise ThrottledError(
            f"too many wrong passwords: try again in {math.ceil(row.wait_until - now)} seconds",
            Reason.LOG_IN_THROTTLED,
            retry_seconds=row.wait_until - now,
        )
    failures = 1 + (row.failures if row else 0)
    wait = (
        min(FIRST_WAIT_SECONDS * 2 ** min(failures - FREE_ATTEMPTS, 10), LONGEST_WAIT_SECONDS)
        if failures >= FREE_ATTEMPTS
        else -1
    )
    uow.connection.execute(
        table.delete().where((table.c.name == name) | (table.c.wait_until <= now - DAY))
    )
    uow.connection.execute(
        table.insert(), {"name": name, "failures": failures, "wait_until": now + wait}
    )


def reset_failures(uow: UnitOfWork, name: str) -> None:
    uow.connection.execute(log_in_failures.delete().where(log_in_failures.c.name == name))
