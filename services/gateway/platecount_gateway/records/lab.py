"""What an operation on records works with."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from platecount.core import calls
from platecount.core.measurements import Measurements
from platecount.core.options import CountOptions
from platecount.core.results import PlateResult
from platecount.core.review import Edit
from platecount.core.series import Calculation, Series
from platecount_gateway.database import Database
from platecount_gateway.pipeline import Pipeline
from platecount_gateway.uploads import Uploads

POSTPROC_SECONDS = 10.0


@dataclass(frozen=True)
class Lab:
    database: Database
    uploads: Uploads
    pipeline: Pipeline
    plates_waiting: threading.Event = field(default_factory=threading.Event)
    """Set to spare the queue's workers their wait."""
    most_queued: int = 5000

    def judge(
        self, measurements: Measurements, options: CountOptions, edits: Sequence[Edit]
    ) -> PlateResult:
        with _briefly():
            return self.pipeline.postproc.judge(measurements, options, edits)

    def calculate(self, series: Series) -> Calculation:
        with _briefly():
            return self.pipeline.postproc.calculate(series)


@contextmanager
def _briefly() -> Iterator[None]:
    """Postproc is called while other writers wait, so it may not take long."""
    with calls.scope(calls.current().request_id, min(calls.seconds_left(), POSTPROC_SECONDS)):
        yield
