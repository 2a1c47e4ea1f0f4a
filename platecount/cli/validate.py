"""`platecount validate`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from platecount.cli.parameters import Model, model_files


def validate(
    photos: Annotated[Path, Argument(metavar="PHOTOS", help="A folder of photos.")],
    counts: Annotated[
        Path,
        Argument(
            metavar="COUNTS",
            help="CSV or XLSX: photo, person and count, or photo and a column for each person.",
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The report.")] = Path("validation.html"),
    person: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Use only this person's counts. May be repeated."),
    ] = None,
    method: Annotated[str, Option(help="The counting rules: default or naets.")] = "default",
    model: Model = None,
    force: Annotated[bool, Option("--force", help="Replace a report that is there.")] = False,
) -> None:
    """Compare a model with people's counts, in one HTML page to file."""
    from platecount.api import reports
    from platecount_common.errors import BadInputError
    from platecount_common.plate.options import CountOptions
    from platecount_common.reasons import Reason
    from platecount_common.storage.outputs import PAGE, Outputs

    if not photos.is_dir():
        raise typer.BadParameter(f"{photos} is not a folder", param_hint="PHOTOS")
    Outputs([counts, *model_files(model)]).check_file(out, PAGE)
    if out.exists() and not force:
        raise BadInputError(
            f"{out} exists: choose another --out, or replace it with --force",
            Reason.OUTPUT_WOULD_OVERWRITE,
        )
    found = reports.validate(photos, counts, out, model, person or (), CountOptions(method=method))
    print(f"Counted by: {', '.join(found.counts.people)}.", *found.counts.notes, sep="\n")
    print(found.conclusion, f"The report is {out}.", sep="\n")
