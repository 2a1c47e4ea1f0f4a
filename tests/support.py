"""Rendered plates and running servers, for the tests to share."""

import io
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from functools import cache

import numpy as np
import urllib3
from PIL import Image

from deploy.local.stack import free_ports
from platecount.core.overlay import to_jpeg
from platecount.training.render.scenes import render_plate
from platecount_gateway.database import Database
from platecount_gateway.tokens import Tokens

PROGRAM = [sys.executable, "-m", "platecount.cli"]


@cache
def scene(colonies=60, seed=7, side=1100, **more):
    return render_plate(seed, (side, side), colonies, **more)


@cache
def plate(colonies=60, **more):
    return to_jpeg(scene(colonies, **more).photo, 95)


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        buffer, kind, **options
    )
    return buffer.getvalue()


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
    def __init__(self, folder):
        self.data_dir, self.log = folder / "data", folder / "server.log"
        self.grpc_port, self.http_port = free_ports(2)
        self.address, self.url = f"127.0.0.1:{self.grpc_port}", f"http://127.0.0.1:{self.http_port}"

    def start(self):
        ports = [f"--grpc-port={self.grpc_port}", f"--http-port={self.http_port}"]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*PROGRAM, "serve", f"--data-dir={self.data_dir}", *ports], stderr=log
            )

    def __enter__(self):
        self.start()
        eventually(self.is_ready)
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(40)

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(urllib3.exceptions.HTTPError):
            return self.get("/readyz").status == 200
        return False

    def get(self, path):
        return urllib3.request("GET", self.url + path, retries=False, timeout=10)

    def token(self, role):
        return Tokens(Database(self.data_dir)).create(f"{role}-{uuid.uuid4().hex[:6]}", role)
