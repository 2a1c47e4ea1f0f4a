"""A service whose one call does what a test says, and a name server of the test's own."""

import socketserver
import struct
import threading
from contextlib import contextmanager
from functools import partial

from platecount.v1.postproc_pb2 import Calculation, Series
from platecount.v1.postproc_pb2_grpc import (
    PostprocServiceServicer,
    PostprocServiceStub,
    add_PostprocServiceServicer_to_server,
)
from platecount_common.cfu.methods import built_in
from platecount_common.rpc.server import Server, Service

HOST = "127.0.0.1"


@contextmanager
def replica(name="a", work=lambda: None, port=0, check=lambda: None, **more):
    class Servicer(PostprocServiceServicer):
        def Calculate(self, request, context):  # noqa: N802
            work()
            return Calculation(warnings=[name])

    register = partial(add_PostprocServiceServicer_to_server, Servicer())
    service = Service(("platecount.v1.PostprocService",), register, check, **more)
    server = Server(service, HOST, port, 0, probe_port=0)
    server.address = f"{HOST}:{server.grpc_port}"
    server.start()
    try:
        yield server
    finally:
        server.stop()


def ask(service, size=0):
    """Returns the name of the replica that answered."""
    series = Series(method=built_in("pooled").model_dump_json() + " " * size, basis={})
    with service.call() as call:
        reply = PostprocServiceStub(service.channel).Calculate(series, **call)
    return "".join(reply.warnings)


def both(*ports):
    return "ipv4:" + ",".join(f"{HOST}:{port}" for port in ports)


@contextmanager
def name_server():
    """Answers every question for an IPv4 address with this machine. Yields its port and those."""
    questions = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, sender = self.request
            question = query[12 : query.index(0, 12) + 5]
            wanted = question.endswith(b"\0\1\0\1")
            questions.extend([question] * wanted)
            record = struct.pack("!HHHIH4B", 0xC00C, 1, 1, 0, 4, 127, 0, 0, 1) * wanted
            header = query[:2] + struct.pack("!5H", 0x8180, 1, wanted, 0, 0)
            sender.sendto(header + question + record, self.client_address)

    with socketserver.UDPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1], questions
        finally:
            server.shutdown()
