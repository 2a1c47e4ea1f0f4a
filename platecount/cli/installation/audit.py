"""`platecount audit`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from platecount.cli.parameters import DEFAULT_DATA_DIR, DataDir

app = typer.Typer(no_args_is_help=True, help="Check the audit trail and the stored results.")


@app.command()
def verify(
    data_dir: DataDir = DEFAULT_DATA_DIR,
    head: Annotated[
        str, typer.Option(metavar="SEQUENCE:HASH", help="From a report's footer.")
    ] = "",
    backup: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the head from a backup.")
    ] = None,
) -> None:
    """Find altered or missing events, records and photos. Exits with 1 if there are any."""
    from platecount.server.settings import Deployment
    from platecount_gateway.lims.maintenance import verification
    from platecount_gateway.lims.maintenance.backup import head_of
    from platecount_gateway.lims.records import audit
    from platecount_gateway.lims.records.unit_of_work import begin_read

    deployment, sound = Deployment.from_environment(), True
    with begin_read(deployment.database(data_dir, create=False)) as uow:
        for problem in verification.problems(
            uow, deployment.store(data_dir), head or (head_of(backup) if backup else "")
        ):
            print(problem)
            sound = False
        if not sound:
            raise typer.Exit(1)
        print(f"The trail, the records and the photos agree. The head is {audit.head_text(uow)}")
    if not (head or backup):
        print("Give --head or --backup to rule out a trail that was cut or wholly rewritten.")


@app.command()
def results(data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """List, as CSV, the stored results to look at again after an upgrade. Changes none of them."""
    from platecount.server.settings import Deployment
    from platecount_common.tables.writing import CsvWriter
    from platecount_gateway.lims.records.unit_of_work import begin_read
    from platecount_gateway.reports import doubtful_results
    from platecount_postproc.cfu.calculate import calculate

    with begin_read(Deployment.from_environment().database(data_dir, create=False)) as uow:
        writer = CsvWriter(sys.stdout, doubtful_results.HEADER)
        for row in doubtful_results.doubts(calculate, uow):
            writer.write(row)
