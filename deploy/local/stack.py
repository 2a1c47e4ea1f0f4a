"""Runs Triton, MinIO, PostgreSQL and the four services as separate processes: `make stack`."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Self

import trustme
import urllib3
from google.protobuf import text_format
from minio import Minio
from tritonclient.grpc import model_config_pb2

from platecount.core.bundle import Bundle
from platecount.core.roles import Role
from platecount.core.rpc.tls import Tls
from platecount_gateway.access import tokens
from platecount_gateway.database import Database
from platecount_gateway.records.ledger import writing

HOST = "127.0.0.1"
TOOLS = Path(__file__).parents[2] / ".tools"
SERVICES = ("detector", "classifier", "postproc", "gateway")
PARTS = ("postgres", "minio", "triton", *SERVICES)
SECOND_GATEWAY = "gateway-2"
"""Has its ports, but runs only when it is started."""
READY_PATHS = {"minio": "/minio/health/ready", "triton": "/v2/health/ready"}
START_SECONDS = 120
BUCKET = "platecount"


def free_ports(number: int) -> list[int]:
    with ExitStack() as held:
        return [
            held.enter_context(socket.create_server((HOST, 0))).getsockname()[1]
            for _ in range(number)
        ]


def write_certificates(folder: Path) -> Tls:
    """A throw-away authority, and one certificate of it for every service."""
    authority, files = (
        trustme.CA(),
        [folder / f"{name}.pem" for name in ("certificate", "key", "authority")],
    )
    issued = authority.issue_cert(HOST)
    for blob, path in zip(
        (issued.cert_chain_pems[0], issued.private_key_pem, authority.cert_pem), files, strict=True
    ):
        blob.write_to_path(path)
    return Tls(*files)


def derive_repository(bundle: Bundle, folder: Path) -> None:
    """The bundle's own files and configurations, with only the backend changed."""
    shutil.rmtree(folder, ignore_errors=True)
    for name, onnx in bundle.onnx.items():
        version = folder / name / onnx.parent.name
        shutil.copytree(onnx.parent, version)
        shutil.copyfile(Path(__file__).with_name("triton_model.py"), version / "model.py")
        config = text_format.Parse(
            (bundle.folder / name / "config.pbtxt").read_text(), model_config_pb2.ModelConfig()
        )
        config.backend = "python"
        (folder / name / "config.pbtxt").write_text(text_format.MessageToString(config))


class Stack:
    def __init__(self, folder: Path, gateway_ports: tuple[int, int] | None = None) -> None:
        self.folder = folder.resolve()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        ports = iter(free_ports(2 * len(PARTS) + 3))
        self.grpc_ports = {part: next(ports) for part in (*PARTS, SECOND_GATEWAY)}
        self.http_ports = {part: next(ports) for part in (*PARTS, SECOND_GATEWAY)}
        self.triton_metrics_port = next(ports)
        if gateway_ports:
            self.grpc_ports["gateway"], self.http_ports["gateway"] = gateway_ports
        self.s3_url = f"http://{HOST}:{self.http_ports['minio']}"
        if not (password := self.folder / "password").exists():
            password.touch(0o600)
            password.write_text(secrets.token_hex(16))
        self.s3_keys = ("platecount", password.read_text())
        self.database_url = (
            f"postgresql://platecount:{password.read_text()}@{self.address('postgres')}/postgres"
        )
        self.tls = write_certificates(self.folder)
        self.settings: dict[str, object] = {
            **{
                part: self.address(part)
                for part in ("detector", "classifier", "postproc", "triton")
            },
            **{f"mtls_{name}": path for name, path in asdict(self.tls).items()},
            "database_url": self.database_url,
            "s3_url": self.s3_url,
            "s3_access_key": self.s3_keys[0],
            "s3_secret_key": self.s3_keys[1],
        }
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def address(self, part: str) -> str:
        return f"{HOST}:{self.grpc_ports[part]}"

    def token(self, role: Role) -> str:
        with closing(Database(self.database_url)) as database, writing(database) as ledger:
            return tokens.create(ledger, f"stack-{secrets.token_hex(4)}", role).secret

    @property
    def environment(self) -> dict[str, str]:
        return {f"PLATECOUNT_{name.upper()}": str(value) for name, value in self.settings.items()}

    def __enter__(self) -> Self:
        with ExitStack() as on_failure:
            on_failure.push(self)
            derive_repository(Bundle.load(), self.folder / "models")
            for part in PARTS:
                if part == "gateway":
                    self.wait_until_ready("postgres")
                self.start(part)
            self.wait_until_ready("minio")
            minio = Minio(f"{HOST}:{self.http_ports['minio']}", *self.s3_keys, secure=False)
            if not minio.bucket_exists(BUCKET):
                minio.make_bucket(BUCKET)
            for part in PARTS:
                self.wait_until_ready(part)
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        for part in (SECOND_GATEWAY, *reversed(PARTS)):
            self.stop(part)

    def start(self, part: str) -> None:
        launch = {"postgres": self._postgres, "minio": self._minio, "triton": self._triton}.get(
            part, lambda: self._service(part)
        )
        command, environment = launch()
        with (self.folder / f"{part}.log").open("ab") as log:
            self.processes[part] = subprocess.Popen(
                command,
                env=os.environ | environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def stop(self, part: str, how: signal.Signals = signal.SIGTERM) -> int | None:
        if not (process := self.processes.pop(part, None)):
            return None
        # To PostgreSQL, SIGTERM means waiting for every client to leave.
        process.send_signal(signal.SIGINT if (part, how) == ("postgres", signal.SIGTERM) else how)
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        # Triton's Python backend runs in children, which a kill leaves behind.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        return process.wait()

    def is_ready(self, part: str) -> bool:
        if part == "postgres":
            probe = [str(TOOLS / "env/bin/pg_isready"), "--quiet", f"--dbname={self.database_url}"]
            return subprocess.run(probe, check=False).returncode == 0
        url = f"http://{HOST}:{self.http_ports[part]}{READY_PATHS.get(part, '/readyz')}"
        with suppress(urllib3.exceptions.HTTPError):
            return urllib3.request("GET", url, timeout=2, retries=False).status == 200
        return False

    def wait_until_ready(self, part: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready(part):
            if self.processes[part].poll() is not None or time.monotonic() > deadline:
                log = (self.folder / f"{part}.log").read_text(errors="replace")
                raise RuntimeError(f"{part} did not become ready:\n{log[-3000:]}")
            time.sleep(0.2)

    def _postgres(self) -> tuple[list[str], dict[str, str]]:
        # PostgreSQL refuses root. A user namespace gives it another name and the same files.
        prefix = ["unshare", "--user", "--map-user=65534", "--map-group=65534"] * (
            os.geteuid() == 0
        )
        programs, data = TOOLS / "env/bin", self.folder / "postgres"
        if not data.exists():
            options = [
                "--username=platecount",
                f"--pwfile={self.folder / 'password'}",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--no-locale",
            ]
            subprocess.run(
                [*prefix, programs / "initdb", *options, data], check=True, capture_output=True
            )
        port = str(self.grpc_ports["postgres"])
        return [
            *prefix,
            str(programs / "postgres"),
            "-D",
            str(data),
            "-h",
            HOST,
            "-p",
            port,
            "-k",
            "",
        ], {}

    def _minio(self) -> tuple[list[str], dict[str, str]]:
        command = [str(TOOLS / "env/bin/minio"), "server", str(self.folder / "minio")]
        quiet = {f"MINIO_{name}": "off" for name in ("UPDATE", "BROWSER", "CALLHOME_ENABLE")}
        keys = dict(zip(("MINIO_ROOT_USER", "MINIO_ROOT_PASSWORD"), self.s3_keys, strict=True))
        return [*command, "--address", f"{HOST}:{self.http_ports['minio']}"], quiet | keys

    def _triton(self) -> tuple[list[str], dict[str, str]]:
        server = TOOLS / "triton/pytriton/tritonserver"
        ports = {
            "grpc": self.grpc_ports["triton"],
            "http": self.http_ports["triton"],
            "metrics": self.triton_metrics_port,
        }
        command = [
            str(server / "bin/tritonserver"),
            f"--model-repository={self.folder / 'models'}",
            f"--backend-directory={server / 'backends'}",
            "--allow-gpu-metrics=false",
            "--exit-timeout-secs=5",
            "--grpc-use-ssl-mutual=true",
            f"--grpc-server-cert={self.tls.certificate}",
            f"--grpc-server-key={self.tls.key}",
            f"--grpc-root-cert={self.tls.authority}",
            *(
                flag
                for name, port in ports.items()
                for flag in (f"--{name}-address={HOST}", f"--{name}-port={port}")
            ),
        ]
        return command, {
            "PATH": f"{TOOLS / 'env/bin'}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": f"{TOOLS / 'env/lib'}:{TOOLS / 'triton/nvidia_pytriton.libs'}",
            "PYTHONHOME": str(TOOLS / "env"),
        }

    def _service(self, part: str) -> tuple[list[str], dict[str, str]]:
        name = "gateway" if part == SECOND_GATEWAY else part
        ports = [f"--grpc-port={self.grpc_ports[part]}", f"--http-port={self.http_ports[part]}"]
        return [sys.executable, "-m", "platecount.cli", "service", name, *ports], self.environment


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Stack(Path(".stack"), (50051, 8080)) as stack:
        print(
            f"The stack is up, with its logs in {stack.folder}. Ctrl-C stops it. In another shell:"
        )
        print(f"  export PLATECOUNT_TOKEN={stack.token(Role.ADMIN)}")
        print(f"  .venv/bin/platecount count PHOTO --server {stack.address('gateway')}", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
