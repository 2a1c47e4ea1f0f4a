"""What the servicers share."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from platecount_gateway.lims.dependencies import Dependencies
from platecount_gateway.lims.records import replies
from platecount_gateway.lims.records.callers import caller
from platecount_gateway.lims.records.documents import M
from platecount_gateway.lims.records.unit_of_work import UnitOfWork, begin_read, begin_write


class BaseServicer:
    def __init__(self, deps: Dependencies) -> None:
        self.deps = deps

    def begin_read(self) -> AbstractContextManager[UnitOfWork]:
        return begin_read(self.deps.database)

    def begin_write(self) -> AbstractContextManager[UnitOfWork]:
        return begin_write(self.deps.database, caller().actor)

    def once(self, request: Any, reply_type: type[M], change: Callable[[UnitOfWork], M]) -> M:
        """Makes a change in one transaction, unless its request id has been seen."""
        with self.begin_write() as uow:
            return replies.once(uow, request, reply_type, lambda: change(uow))

    def once_outside(self, request: Any, reply_type: type[M], change: Callable[[], M]) -> M:
        """The same, for a change that has slow work between transactions of its own."""
        if not request.request_id:
            return change()
        with begin_read(self.deps.database, caller().actor) as uow:
            earlier = replies.recall(uow, request, reply_type)
        reply = change() if earlier is None else earlier
        return self.once(request, reply_type, lambda _: reply)
