"""`platecount train classifier`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from platecount.cli.parameters import Data, check_model_folder, require_train_extra


def classifier(
    data: Data,
    out: Annotated[Path, Option(metavar="DIR", help="The new model's folder.")],
    grey: Annotated[
        bool, Option("--grey", "--gray", help="Ignore colour, where media or lighting vary.")
    ] = False,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="Start from this model, not the shipped one.")
    ] = None,
    minutes: Annotated[
        float, Option(min=0.1, max=10_000, help="Use fewer plates if they would take longer.")
    ] = 10,
) -> None:
    """Teach it your species or types, from boxes with classes or from one-species plates."""
    require_train_extra()
    from platecount.cli.new_model import train_and_report
    from platecount.training.datasets import read_dataset
    from platecount.training.train.species.fine_tuning import train_species

    plates = read_dataset(data)
    check_model_folder(out, plates.photos)
    train_and_report(model, out, lambda start: train_species(plates, start, out, grey, minutes))
