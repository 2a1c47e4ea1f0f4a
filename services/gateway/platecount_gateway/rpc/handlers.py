"""What the handlers of every record service share."""

from contextlib import AbstractContextManager

from platecount_gateway.access.callers import caller
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import Ledger, reading, writing


class Handlers:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab

    def reading(self) -> AbstractContextManager[Ledger]:
        return reading(self.lab.database)

    def writing(self) -> AbstractContextManager[Ledger]:
        return writing(self.lab.database, caller().actor)
