"""`platecount train detector`."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from platecount.cli.parameters import SAM, Data, SamName, check_model_folder, require_train_extra


def detector(
    data: Data,
    out: Annotated[Path, Option(metavar="DIR", help="The new model's folder.")],
    minutes: Annotated[
        float, Option(min=0.1, max=10_000, help="Wall time for everything, the report included.")
    ] = 30,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="Start from this model, not the shipped one.")
    ] = None,
    copy_paste: Annotated[
        bool, Option(help="First train on colonies that SAM cuts out, pasted on empty dishes.")
    ] = False,
    sam: SamName = SAM,
) -> None:
    """Teach the detector your plates. After a kill, the same command resumes."""
    began = time.monotonic()
    require_train_extra()
    from platecount.cli.new_model import train_and_report
    from platecount.training.datasets import read_dataset
    from platecount.training.train.fine_tuning import fine_tune_detector

    plates = read_dataset(data)
    check_model_folder(out, plates.photos)
    pasting = sam if copy_paste else None
    train_and_report(
        model, out, lambda start: fine_tune_detector(plates, start, out, minutes, pasting, began)
    )
