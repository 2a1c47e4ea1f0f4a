"""A service's HTTP port: `/healthz`, `/readyz` and `/metrics`."""

import socket
import threading
from collections.abc import Callable

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route


class Probes:
    def __init__(self, host: str, port: int, problem: Callable[[], str | None]) -> None:
        def alive(_: Request) -> Response:
            return PlainTextResponse("alive\n")

        def ready(_: Request) -> Response:
            reason = problem()
            return PlainTextResponse(f"{reason or 'ready'}\n", 503 if reason else 200)

        def metrics(_: Request) -> Response:
            return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

        app = Starlette(
            routes=[Route("/healthz", alive), Route("/readyz", ready), Route("/metrics", metrics)]
        )
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
        self.port: int = listener.getsockname()[1]
        self._server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, access_log=False, lifespan="off")
        )
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._server.should_exit = True
        self._thread.join()
