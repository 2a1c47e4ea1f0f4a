"""`platecount data export`."""

from pathlib import Path
from typing import Annotated

import typer

from platecount.cli.parameters import DEFAULT_DATA_DIR, DataDir, Server


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    method: Annotated[
        str, typer.Option(metavar="NAME", help="Only the plates of this method.")
    ] = "",
    data_dir: DataDir = DEFAULT_DATA_DIR,
    server: Server = None,
) -> None:
    """Write a server's reviewed plates, with their corrections, as a data set to train on."""
    from platecount.api.console import gateway_calls
    from platecount.api.exporting import export_plates
    from platecount.training.datasets.plates import COLONY
    from platecount_common.errors import StateError
    from platecount_common.reasons import Reason

    done = export_plates(gateway_calls(data_dir, server), folder, method)
    if done.plates:
        classes = ", ".join(f"{name} {number:,}" for name, number in done.colonies.most_common())
        print(f"Plates in {folder}: {done.plates:,}. Colonies: {classes or 'none'}.")
    if done.left_out:
        print(f"Plates left out: {done.left_out.total():,}.")
    for reason, number in done.left_out.most_common():
        print(f"{number:>7,}  {reason}")
    if COLONY in done.colonies and len(done.colonies) > 1:
        print(
            f"Some plates name their colonies and some say only {COLONY!r}, which would be learnt"
            " as a class of its own. To keep them apart, give --method."
        )
    if not done.plates:
        raise StateError(
            "no plate is fit to train on, so nothing was written", Reason.DATASET_EMPTY
        )
