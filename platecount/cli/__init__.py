"""The `platecount` program. A command imports what it needs when it runs, so start-up is quick."""

import io
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from platecount.cli import audit, backup, cfu, count, evaluate, render, serve, token, user
from platecount.core.errors import PlatecountError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(count.count)
app.command()(cfu.cfu)
app.command()(evaluate.evaluate)
app.command()(render.render)
app.command()(serve.serve)
app.command()(serve.service)
app.command()(backup.backup)
app.command()(backup.restore)
app.add_typer(token.app, name="token")
app.add_typer(user.app, name="user")
app.add_typer(audit.app, name="audit")


@app.callback(invoke_without_command=True)
def _options(
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Finds, outlines and counts the colonies in photos of agar plates."""
    if show_version:
        print(version("platecount"))
        raise typer.Exit


def main() -> None:
    # Plates are counted side by side, and their matrices are tiny: BLAS's threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (PlatecountError, OSError) as error:
        print(f"platecount: {error}", file=sys.stderr)
        sys.exit(error.exit_status if isinstance(error, PlatecountError) else 1)
