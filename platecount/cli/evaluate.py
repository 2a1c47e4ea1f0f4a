"""`platecount evaluate`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from platecount.cli.parameters import AsJson, Model


def evaluate(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A data set's folder or label file.")
    ],
    split: Annotated[
        str | None, Option(help="By default the first of test, val and train.")
    ] = None,
    pictures: Annotated[Path | None, Option(metavar="DIR", help="Draw the worst plates.")] = None,
    worst: Annotated[int, Option(min=1, help="How many plates to draw.")] = 5,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on labelled plates: AP50, mAP and count error."""
    from platecount.api.reports import compare
    from platecount.training import datasets
    from platecount.training.metrics import evaluation
    from platecount.training.reports import error_pictures
    from platecount_common.imaging import photo_files
    from platecount_common.storage.outputs import Outputs

    labelled, notes = datasets.read_split(data, split)
    for note in notes:
        print(note, file=sys.stderr)
    if pictures:
        drawn_before = pictures.glob(f"[0-9]*-*{photo_files.OVERLAY_SUFFIX}")
        Outputs(plate.photo for plate in labelled).check_replaced(*drawn_before)
    plates = compare(labelled, model)
    scores = asdict(evaluation.score(plates))
    if pictures:
        error_pictures.draw_worst(plates, pictures, worst)
    if as_json:
        print(json.dumps(scores))
        return
    for name, value in scores.items():
        print(f"{name:<22}{'-' if value is None else round(value, 3)}")
