"""`platecount backup` and `platecount restore`."""

from pathlib import Path
from typing import Annotated

import typer

from platecount.cli.parameters import DEFAULT_DATA_DIR, DataDir

File = Annotated[Path, typer.Argument(metavar="FILE", help="A ZIP file.")]


def backup(file: File, data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Copy the records, their photos and the models into one file. The server may be running."""
    from platecount.server.settings import Deployment
    from platecount_gateway.lims.maintenance.backup import back_up

    deployment = Deployment.from_environment()
    manifest = back_up(
        deployment.database(data_dir, create=False), deployment.store(data_dir), file
    )
    print(
        f"{file} holds the records and {manifest['photos']} photos. The head is {manifest['head']}"
    )
    _report(
        [
            f"{kind} {name} is missing"
            for kind in ("photo", "model")
            for name in manifest[f"missing_{kind}s"]
        ]
    )


def restore(file: File, data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Fill an empty installation from a backup, and verify it."""
    from platecount.server.settings import Deployment
    from platecount_gateway.lims.maintenance import backup

    deployment = Deployment.from_environment()
    _report(
        backup.restore(
            deployment.database(data_dir, migrate=False), deployment.store(data_dir), file
        )
    )
    print(f"{file} is restored, and its audit trail verifies.")


def _report(problems: list[str]) -> None:
    if problems:
        print(*problems, sep="\n")
        raise typer.Exit(1)
