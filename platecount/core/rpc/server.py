"""Runs a service: gRPC with health and reflection, HTTP probes and metrics, and a clean drain."""

import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import grpc
import structlog
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from platecount.core.errors import PlatecountError, UnavailableError
from platecount.core.rpc.client import MAX_MESSAGE_BYTES
from platecount.core.rpc.interceptor import Guard, Interceptor
from platecount.core.rpc.probes import Probes

WORKERS = 32
CHECK_SECONDS = 1.0
DRAIN_SECONDS = 25.0
log = structlog.get_logger()


@dataclass(frozen=True)
class Service:
    name: str
    """Its full name in the protos."""
    register: Callable[[grpc.Server], None]
    check: Callable[[], None]
    guard: Guard | None = None
    chores: tuple[Callable[[threading.Event], None], ...] = ()
    """Each runs on a thread of its own until the event is set."""


class Server:
    """Port 0 takes any free one."""

    def __init__(self, service: Service, host: str, grpc_port: int, http_port: int) -> None:
        self._service, self._stopping = service, threading.Event()
        self._problem: str | None = "starting"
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
            [service.name, health.SERVICE_NAME, reflection.SERVICE_NAME], self._grpc
        )
        try:
            self.grpc_port = self._grpc.add_insecure_port(
                f"[{host}]:{grpc_port}" if ":" in host else f"{host}:{grpc_port}"
            )
            self._probes = Probes(host, http_port, lambda: self._problem)
        except (RuntimeError, OSError) as error:
            raise UnavailableError(
                f"cannot listen on {host}, ports {grpc_port} and {http_port}: {error}"
            ) from error
        self.http_port = self._probes.port

    def start(self) -> None:
        self._update_health()
        self._grpc.start()
        self._probes.start()
        for chore in (self._watch_health, *self._service.chores):
            threading.Thread(target=chore, args=(self._stopping,), daemon=True).start()
        log.info(
            "listening",
            service=self._service.name,
            grpc_port=self.grpc_port,
            http_port=self.http_port,
        )

    def stop(self) -> None:
        """Refuses new calls, and lets those in progress finish."""
        self._stopping.set()
        self._problem = "stopping"
        self._health.enter_graceful_shutdown()
        self._grpc.stop(DRAIN_SECONDS).wait()
        self._probes.stop()
        log.info("stopped", service=self._service.name)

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
            log.info("health", service=self._service.name, ready=problem is None, problem=problem)
            self._problem = problem
            answers = health_pb2.HealthCheckResponse
            for name in ("", self._service.name):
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
