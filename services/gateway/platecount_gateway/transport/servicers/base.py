"""What the servicers share."""

from contextlib import AbstractContextManager

from platecount_gateway.lims.dependencies import Dependencies
from platecount_gateway.lims.records.callers import caller
from platecount_gateway.lims.records.unit_of_work import UnitOfWork, begin_read, begin_write


class BaseServicer:
    def __init__(self, deps: Dependencies) -> None:
        self.deps = deps

    def begin_read(self) -> AbstractContextManager[UnitOfWork]:
        return begin_read(self.deps.database)

    def begin_write(self) -> AbstractContextManager[UnitOfWork]:
        return begin_write(self.deps.database, caller().actor)
