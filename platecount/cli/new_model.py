"""What the commands that make a model share: its report, and what they print."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from platecount.api.reports import compare_models
from platecount.training.train.export import copy_model
from platecount.training.train.outcome import Lesson
from platecount.training.train.workspace import REPORT
from platecount_common.models.bundle import Bundle


def teach_and_report(model: Path | None, out: Path, teach: Callable[[Bundle], Lesson]) -> None:
    """`teach` is given `model`, or else the shipped one, and leaves a new model in `out`."""
    start = Bundle.load(model)
    if model is None:
        report(teach(start), out)
        return
    with TemporaryDirectory() as kept:
        # The report needs the model that it started from, which `out` may be about to replace.
        copy_model(start.folder, Path(kept))
        report(teach(start), out, Path(kept))


def report(lesson: Lesson, out: Path, current: Path | None = None) -> None:
    print(*lesson.notes, sep="\n")
    print(compare_models(lesson.held_out, out, current, out / REPORT, lesson.notes))
    print(f"Model {Bundle.load(out).version} is in {out}. Read {out / REPORT} first.")
