"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from platecount.core.roles import Role

DEFAULT_DATA_DIR = Path("platecount-data")

Model = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A model folder, in place of the shipped one.")
]
DataDir = Annotated[
    Path,
    typer.Option(
        metavar="DIR", envvar="PLATECOUNT_DATA_DIR", help="Where the server keeps its data."
    ),
]
RoleOption = Annotated[Role, typer.Option("--role", case_sensitive=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]


def numbers(text: str | None, separator: str, lengths: range, example: str) -> tuple[float, ...]:
    try:
        values = tuple(float(part) for part in text.lower().split(separator)) if text else ()
    except ValueError:
        values = ()
    if text and len(values) not in lengths:
        raise typer.BadParameter(f"{text!r} is not of the form {example}")
    return values
