"""A gateway of the benchmark's own, in this process, called over HTTP as an admin."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import urllib3

from platecount.api.deployment import Deployment
from platecount.api.serving import EVERYTHING, Installation
from platecount.core.bundle import Bundle
from platecount.core.roles import Role
from platecount.core.rpc.server import log_as_json
from platecount_gateway.access import tokens
from platecount_gateway.records.ledger import writing


class Gateway:
    def __init__(self, stack: ExitStack) -> None:
        log_as_json()
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # Not from the environment, which may name a laboratory's real database.
        deployment = Deployment.model_construct()
        self.database = deployment.database(folder)
        with writing(self.database) as ledger:
            self._headers = {
                "authorization": f"Bearer {tokens.create(ledger, 'bench', Role.ADMIN).secret}"
            }
        server = Installation(deployment, Bundle.load(), folder).server(
            EVERYTHING, "127.0.0.1", 0, 0
        )
        server.start()
        stack.callback(server.stop)
        self.url = f"http://127.0.0.1:{server.http_port}"

    def call(self, method: str, **fields: object) -> Any:
        return self._post(f"platecount.v1.{method}", json=fields)

    def count(self, photo: bytes) -> str:
        """Returns the plate's id once it is counted."""
        plate = self.call("PlateService/SubmitPlate", reading=self._post("photos", body=photo))
        while self.call("PlateService/GetPlate", plate_id=plate["id"])["state"] == "queued":
            time.sleep(0.1)
        return str(plate["id"])

    def _post(self, path: str, **content: Any) -> Any:
        reply = urllib3.request(
            "POST", f"{self.url}/{path}", headers=self._headers, timeout=60, **content
        )
        assert reply.status == 200, reply.data
        return reply.json()
