"""`platecount serve` and `platecount service`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from platecount.cli.parameters import DEFAULT_DATA_DIR, DataDir, Model

Host = Annotated[str, typer.Option(envvar="PLATECOUNT_HOST", help="The address to listen on.")]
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
) -> None:
    """Run the whole system in one process."""
    _run(None, data_dir, model, host, grpc_port, http_port)


def service(
    name: Literal["gateway", "detector", "classifier", "postproc"],
    data_dir: DataDir = DEFAULT_DATA_DIR,
    grpc_port: int | None = None,
    http_port: int | None = None,
    host: Host = "127.0.0.1",
    model: Model = None,
) -> None:
    """Run one service of a cluster. PLATECOUNT_* variables say where the others are."""
    usual_grpc, usual_http = PORTS[name]
    grpc_port = usual_grpc if grpc_port is None else grpc_port
    _run(name, data_dir, model, host, grpc_port, usual_http if http_port is None else http_port)


def _run(
    name: str | None, data_dir: Path, model: Path | None, host: str, grpc_port: int, http_port: int
) -> None:
    from platecount.api import serving
    from platecount.api.deployment import Deployment
    from platecount.core.bundle import Bundle
    from platecount.core.rpc.server import Server, log_as_json

    log_as_json()
    build = serving.SERVICES[name] if name else serving.everything
    built = build(Deployment.from_environment(), Bundle.load(model), data_dir)
    Server(built, host, grpc_port, http_port).run_until_signalled()
