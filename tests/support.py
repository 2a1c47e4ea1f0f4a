"""Rendered plates and running servers, for the tests to share."""

import io
import json
import os
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress
from functools import cache

import numpy as np
import urllib3
from PIL import Image

from deploy.local.stack import free_ports
from platecount.training.synthetic.scenes import render_plate
from platecount_common.imaging.overlay import to_jpeg
from platecount_common.models.archive import files_of
from platecount_common.models.bundle import SETTINGS_FILE, Bundle, triton_version
from platecount_gateway.auth import tokens
from platecount_gateway.database import Database, sqlite_url
from platecount_gateway.lims.records.unit_of_work import begin_write

PROGRAM = [sys.executable, "-m", "platecount.cli"]


@cache
def scene(colonies=60, seed=18, side=1100, **more):
    return render_plate(seed, (side, side), colonies, plain=True, **more)


@cache
def plate(colonies=60, **more):
    return to_jpeg(scene(colonies, **more).photo, 95)


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        buffer, kind, **options
    )
    return buffer.getvalue()


def other_model(folder, score=0.48, detector=None, **settings):
    """The shipped model with another threshold, and a detector that has other bytes."""
    shipped = Bundle.load()
    # ONNX's field 6 is its doc string, and a field may follow the message that it belongs to.
    note = f"{score:.3f}".encode()
    detector = detector or shipped.onnx["detector"].read_bytes() + bytes([50, len(note)]) + note
    files = {name: data for name, data in files_of(shipped).items() if "detector" not in name}
    files[f"detector/{triton_version(detector)}/model.onnx"] = detector
    fields = json.loads(files[SETTINGS_FILE]) | settings
    fields["thresholds"]["score"] = score
    files[SETTINGS_FILE] = json.dumps(fields).encode()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return Bundle.load(folder)


def about(count):
    """The counts within 2% or one colony of this one."""
    slack = max(1, int(0.02 * count))
    return range(count - slack, count + slack + 1)


def bearer(token):
    return [("authorization", f"Bearer {token}")]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return value


class RunningServer:
    """`platecount serve`. Keywords become PLATECOUNT_* variables."""

    def __init__(self, folder, *arguments, **settings):
        self.data_dir, self.log = folder / "data", folder / "server.log"
        self.grpc_port, self.http_port = free_ports(2)
        self.address = f"127.0.0.1:{self.grpc_port}"
        self.url = f"http{'s' * ('tls_key' in settings)}://127.0.0.1:{self.http_port}"
        self.arguments = [
            f"--data-dir={self.data_dir}",
            f"--grpc-port={self.grpc_port}",
            f"--http-port={self.http_port}",
            *arguments,
        ]
        self.environment = {
            f"PLATECOUNT_{name.upper()}": str(value) for name, value in settings.items()
        }
        self.http = urllib3.PoolManager(ca_certs=settings.get("ca_file"), retries=False, timeout=30)

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*PROGRAM, "serve", *self.arguments], env=os.environ | self.environment, stderr=log
            )
        eventually(self.is_ready)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(40)

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(urllib3.exceptions.HTTPError):
            return self.get("/readyz").status == 200
        return False

    def get(self, path, token=None):
        return self.http.request(
            "GET", self.url + path, headers=dict(bearer(token)) if token else {}
        )

    def token(self, role):
        with closing(Database(sqlite_url(self.data_dir))) as database, begin_write(database) as uow:
            return tokens.create(uow, unique(role), role).secret


def unique(name):
    return f"{name}-{uuid.uuid4().hex[:8]}"


def run(*arguments, cwd=None, stdin=None, **environment):
    command = [*PROGRAM, *map(str, arguments)]
    return subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | environment,
        input=stdin,
        capture_output=True,
        text=True,
        check=False,
    )
