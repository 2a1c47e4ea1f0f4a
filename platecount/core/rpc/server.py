"""Runs a service: gRPC with health and reflection, HTTP probes and metrics, and a clean drain."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import grpc
import structlog
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from starlette.routing import BaseRoute

from platecount.core.errors import PlatecountError, UnavailableError
from platecount.core.rpc.client import MAX_MESSAGE_BYTES
from platecount.core.rpc.http import HttpPort
from platecount.core.rpc.interceptor import Interceptor
from platecount.core.rpc.serving import Guard
from platecount.core.rpc.tls import Tls

WORKERS = 32
CHECK_SECONDS = 1.0
DRAIN_SECONDS = 25.0
log = structlog.get_logger()


@dataclass(frozen=True)
class Service:
    names: tuple[str, ...]
    """In full, as the protos have them."""
    register: Callable[[grpc.Server], None]
    check: Callable[[], None]
    guard: Guard | None = None
    chores: tuple[Callable[[threading.Event], None], ...] = ()
    """Each runs on a thread of its own until the event is set."""
    routes: Sequence[BaseRoute] = ()


class Server:
    """Port 0 takes any free one."""

    def __init__(
        self, service: Service, host: str, grpc_port: int, http_port: int, tls: Tls | None = None
    ) -> None:
        self._service, self._stopping = service, threading.Event()
        self._problem: str | None = "starting"
        self._chores = [
            threading.Thread(target=chore, args=(self._stopping,), daemon=True)
            for chore in (self._watch_health, *service.chores)
        ]
        self._health = health.HealthServicer()
        self._grpc = grpc.server(
            ThreadPoolExecutor(WORKERS),
            interceptors=[Interceptor(service.guard)],
            # Without the last, a second server on the same port would silently take half the calls.
            options=[
                ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
                ("grpc.so_reuseport", 0),
            ],
        )
        service.register(self._grpc)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._grpc)
        reflection.enable_server_reflection(
            [*service.names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._grpc
        )
        try:
            address = f"[{host}]:{grpc_port}" if ":" in host else f"{host}:{grpc_port}"
            self.grpc_port = (
                self._grpc.add_secure_port(address, tls.for_server())
                if tls
                else self._grpc.add_insecure_port(address)
            )
            # Probes hold no client certificate, so under mutual TLS their port stays plain.
            https = None if tls is None or tls.authority else tls
            self._http = HttpPort(host, http_port, lambda: self._problem, service.routes, https)
        except (RuntimeError, OSError) as error:
            raise UnavailableError(
                f"cannot listen on {host}, ports {grpc_port} and {http_port}: {error}"
            ) from error
        self.http_port = self._http.port

    def start(self) -> None:
        self._update_health()
        self._grpc.start()
        self._http.start()
        for chore in self._chores:
            chore.start()
        log.info(
            "listening",
            service=self._service.names[0],
            grpc_port=self.grpc_port,
            http_port=self.http_port,
        )

    def stop(self) -> None:
        """Refuses new calls, and lets those in progress finish."""
        self._stopping.set()
        self._problem = "stopping"
        self._health.enter_graceful_shutdown()
        deadline = time.monotonic() + DRAIN_SECONDS
        self._grpc.stop(DRAIN_SECONDS).wait()
        self._http.stop(deadline - time.monotonic())
        for chore in self._chores:
            chore.join(deadline - time.monotonic())
        log.info("stopped", service=self._service.names[0])

    def run_until_signalled(self) -> None:
        signalled = threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: signalled.set())
        self.start()
        while not signalled.wait(0.5):
            pass
        self.stop()

    def _watch_health(self, stop: threading.Event) -> None:
        while not stop.wait(CHECK_SECONDS):
            self._update_health()

    def _update_health(self) -> None:
        problem = None
        try:
            self._service.check()
        except PlatecountError as error:
            problem = str(error)
        except Exception:
            log.exception("the health check failed")
            problem = "the health check failed"
        if problem != self._problem and not self._stopping.is_set():
            log.info(
                "health", service=self._service.names[0], ready=problem is None, problem=problem
            )
            self._problem = problem
            answers = health_pb2.HealthCheckResponse
            for name in ("", *self._service.names):
                self._health.set(name, answers.NOT_SERVING if problem else answers.SERVING)


def log_as_json() -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            structlog.processors.JSONRenderer(),
        ],
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
