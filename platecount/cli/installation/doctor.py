"""`platecount doctor`."""

import json
from dataclasses import asdict

import typer

from platecount.cli.parameters import DEFAULT_DATA_DIR, AsJson, DataDir, Model


def doctor(
    data_dir: DataDir = DEFAULT_DATA_DIR, model: Model = None, as_json: AsJson = False
) -> None:
    """Check an installation, and say what to mend. Run it with the server's own settings."""
    from platecount.server.doctor import FAILED, examine

    failed = False
    for finding in examine(data_dir, model):
        failed |= finding.state == FAILED
        text = f"{finding.state:8}{finding.part:12}{finding.detail}"
        advice = f"\n{'':20}{finding.remedy}" if finding.remedy else ""
        print(json.dumps(asdict(finding)) if as_json else text + advice, flush=True)
    raise typer.Exit(int(failed))
