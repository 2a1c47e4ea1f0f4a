"""A client of the public API that takes and returns dictionaries, over either transport."""

import base64
import json
import queue
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import urllib3
from google.protobuf import json_format, message_factory

from platecount_common.models.archive import files_of
from platecount_common.rpc import statuses
from platecount_gateway.lims.records.documents import public_json
from platecount_gateway.transport.service import PUBLIC_SERVICES
from tests.support import bearer, eventually, unique

METHODS = {method.name: method for service in PUBLIC_SERVICES for method in service.methods}
PASSWORD = "twelve letters at least"


def another(photo):
    """The same picture as a file of its own, which a server does not take for a copy."""
    note = unique("photo").encode()
    comment = b"\xff\xfe" + (len(note) + 2).to_bytes(2) + note
    return photo[:2] + comment + photo[2:] if photo.startswith(b"\xff\xd8") else photo


def reported(plate):
    return plate["readings"][plate["reported_reading"] - 1]


class RefusedError(Exception):
    """Reads "status: message"."""

    def __init__(self, code, message, reason="", details=None):
        super().__init__(f"{code}: {message}")
        self.code, self.reason = code, reason


class Client:
    def __init__(self, server, token=None, transport="http"):
        self.server, self.token, self.transport = server, token, transport
        self.headers = bearer(token) if token else []

    def __getattr__(self, name):
        method = METHODS[name]
        path = f"/{method.containing_service.full_name}/{name}"
        send = self._grpc if self.transport == "grpc" else self._http
        return lambda **fields: send(
            method, path, json.dumps(fields, default=lambda blob: base64.b64encode(blob).decode())
        )

    def _http(self, method, path, body):
        headers = dict(self.headers) | {"content-type": "application/json"}
        try:
            response = urllib3.request(
                "POST",
                self.server.url + path,
                body=body,
                headers=headers,
                retries=False,
                timeout=60,
            )
        except urllib3.exceptions.HTTPError as error:
            raise RefusedError("unavailable", error) from None
        if response.status != 200:
            raise RefusedError(**response.json())
        return response.json()

    def _grpc(self, method, path, body):
        request, reply = (
            message_factory.GetMessageClass(kind)
            for kind in (method.input_type, method.output_type)
        )
        with grpc.insecure_channel(self.server.address) as channel:
            call = channel.unary_unary(path, request.SerializeToString, reply.FromString)
            try:
                return json.loads(
                    public_json(
                        call(json_format.Parse(body, request()), metadata=self.headers, timeout=60)
                    )
                )
            except grpc.RpcError as error:
                reason = statuses.from_rpc_error(error, "gateway").reason
                raise RefusedError(error.code().name.lower(), error.details(), reason) from None

    def person(self, role, full_name="Test Account"):
        """A new account, logged in. This client must be an admin's."""
        name = self.CreateUser(
            user={"name": unique(role), "full_name": full_name, "role": role}, password=PASSWORD
        )["name"]
        person = Client(
            self.server, self.LogIn(name=name, password=PASSWORD)["token"], self.transport
        )
        person.name = name
        return person

    def register(self, bundle, label=""):
        return self.RegisterModel(files=files_of(bundle), label=label)

    def new_sample(self, test=None, **fields):
        tests = [{"code": "TVC", "method": "iso-7218-2007", **(test or {})}]
        return self.CreateSample(sample={"id": unique("S"), "tests": tests, **fields})["id"]

    def by_hand(self, sample_id, count, dilution="1", **more):
        place = {"sample_id": sample_id, "dilution": dilution}
        return self.SubmitPlate(place=place, reading={"hand_count": {"count": count, **more}})

    def by_photo(self, sample_id, content, dilution="1", same=False):
        content = content if same else another(content)
        place = {"sample_id": sample_id, "dilution": dilution}
        return self.counted(self.SubmitPlate(place=place, reading={"content": content}))

    def counted(self, plate):
        return eventually(
            lambda: (now := self.GetPlate(plate_id=plate["id"]))["state"] != "queued" and now
        )

    def accept(self, plate, finding=None):
        """By default the count stands."""
        choices = reported(self.GetPlate(plate_id=plate["id"]))["choices"]
        return self.change("AcceptPlate", plate, finding=finding or next(iter(choices), ""))

    def test_of(self, sample_id):
        return self.GetSample(sample_id=sample_id)["tests"][0]

    def sign(self, sample_id, meaning):
        tests = [{"sample_id": sample_id, "etag": self.GetSample(sample_id=sample_id)["etag"]}]
        return self.SignTests(tests=tests, meaning=meaning)["samples"][0]

    def reopen(self, sample_id, reason):
        return self.ReopenTest(
            sample_id=sample_id, etag=self.GetSample(sample_id=sample_id)["etag"], reason=reason
        )

    def change(self, method, plate, **fields):
        etag = self.GetPlate(plate_id=plate["id"])["etag"]
        return getattr(self, method)(plate_id=plate["id"], etag=etag, **fields)


def file_of(reply):
    return base64.b64decode(reply["content"])


@contextmanager
def listening(answer=lambda path: (200, {}, b"")):
    """A small HTTP server of the test's own. Yields its URL, and a queue of what it was sent."""
    received = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            status, headers, reply = answer(self.path)
            received.put((self.path, dict(self.headers), body))
            self.send_response(status)
            for header in (headers | {"content-length": len(reply)}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply)

        def do_GET(self):
            self.do_POST()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", received
        finally:
            server.shutdown()
