"""`platecount serve` and `platecount service`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from platecount.cli.parameters import DEFAULT_DATA_DIR, DataDir, Model

Host = Annotated[str, typer.Option(envvar="PLATECOUNT_HOST", help="The address to listen on.")]
Watch = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Take in the photos and worklists that appear here."),
]
PORTS = {
    "gateway": (50051, 8080),
    "detector": (50052, 8082),
    "classifier": (50053, 8083),
    "postproc": (50054, 8084),
}


def serve(
    data_dir: DataDir = DEFAULT_DATA_DIR,
    grpc_port: int = PORTS["gateway"][0],
    http_port: int = PORTS["gateway"][1],
    host: Host = "127.0.0.1",
    model: Model = None,
    watch: Watch = None,
) -> None:
    """Run the whole system in one process."""
    _run("everything", data_dir, model, watch, host, grpc_port, http_port)


def service(
    name: Literal["gateway", "detector", "classifier", "postproc"],
    data_dir: DataDir = DEFAULT_DATA_DIR,
    grpc_port: int | None = None,
    http_port: int | None = None,
    host: Host = "127.0.0.1",
    model: Model = None,
    watch: Watch = None,
) -> None:
    """Run one service of a cluster. PLATECOUNT_* variables say where the others are."""
    usual_grpc, usual_http = PORTS[name]
    grpc_port = usual_grpc if grpc_port is None else grpc_port
    _run(
        name,
        data_dir,
        model,
        watch,
        host,
        grpc_port,
        usual_http if http_port is None else http_port,
    )


def _run(
    name: str,
    data_dir: Path,
    model: Path | None,
    watch: Path | None,
    host: str,
    grpc_port: int,
    http_port: int,
) -> None:
    from platecount.server.settings import Deployment
    from platecount.server.wiring import Installation
    from platecount_common.errors import BadInputError
    from platecount_common.models.bundle import Bundle
    from platecount_common.process.logs import log_as_json
    from platecount_common.reasons import Reason

    if watch and data_dir.resolve().is_relative_to(watch.resolve()):
        raise BadInputError(
            f"{data_dir} is within the watched folder, so its photos would be taken in again: "
            "choose a --data-dir outside it",
            Reason.SETTING_INVALID,
        )
    log_as_json()
    installation = Installation(Deployment.from_environment(), Bundle.load(model), data_dir, watch)
    installation.server(name, host, grpc_port, http_port).run_until_signalled()
