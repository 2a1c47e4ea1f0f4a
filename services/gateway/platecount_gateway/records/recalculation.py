"""Results that were calculated before a rule of their method was mended.

An unsigned one is calculated again, under the method's next version. A signed one stays as it is.
"""

from collections.abc import Callable, Iterator

from platecount.v1.records_pb2 import Sample, Test
from platecount_common.cfu.series import Calculation, Cfu, Series
from platecount_common.errors import StateError, ThrottledError
from platecount_common.rpc.packing import unpack
from platecount_gateway.records import methods, results
from platecount_gateway.records.kinds import METHODS, SAMPLES
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import Ledger, reading, writing

Calculate = Callable[[Series], Calculation]
A_PAGE = 100


def changes(calculate: Calculate, ledger: Ledger, sample: Sample, test: Test) -> Iterator[str]:
    """Each of the test's results that today's rules give otherwise, as both read."""
    if test.results and methods.is_outdated(methods.stored(ledger, test)):
        today = calculate(results.series_of(ledger, sample, test, test.counts)).results
        for stored, new in zip(test.results, today, strict=True):
            if (before := _line(unpack(Cfu, stored))) != _line(new):
                yield f'"{before}" is now "{_line(new)}"'


def _line(result: Cfu) -> str:
    return ": ".join(filter(None, (result.class_name, result.text, result.verdict)))


def require_current(lab: Lab, ledger: Ledger, sample: Sample, test: Test) -> None:
    if change := next(changes(lab.calculate, ledger, sample, test), ""):
        if test.signatures:
            raise StateError(f"{test.method} was mended since the review, so reopen it: {change}")
        raise ThrottledError("the test is being calculated again after an upgrade: try again")


class Sweep:
    """Goes once through the samples that are not approved, newest first."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._page: str | None = ""

    def step(self) -> bool:
        if self._page is None:
            return False
        with reading(self._lab.database) as ledger:
            if not any(map(methods.is_outdated, ledger.all(METHODS))):
                self._page = None
                return False
            unapproved = [SAMPLES.table.c.state != "approved"]
            samples, page = ledger.page(SAMPLES, unapproved, A_PAGE, self._page)
            stale = [sample.id for sample in samples if self._is_stale(ledger, sample)]
        for sample_id in stale:
            with writing(self._lab.database) as ledger:
                sample = ledger.get(SAMPLES, sample_id)
                results.refresh(self._lab, ledger, sample, reason="its method was mended")
        self._page = page or None
        return True

    def _is_stale(self, ledger: Ledger, sample: Sample) -> bool:
        unsigned = (test for test in sample.tests if not test.signatures)
        return any(any(changes(self._lab.calculate, ledger, sample, test)) for test in unsigned)
