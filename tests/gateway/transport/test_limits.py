"""Past each limit in docs/limits.md comes a refusal that names it, in little memory and time."""

import io
import subprocess
import sys
import zipfile

import grpc
import pytest
from PIL import Image

from platecount.v1.access_pb2 import LogInRequest
from platecount.v1.access_pb2_grpc import AccessServiceStub
from platecount.v1.gateway_pb2 import CountPlateRequest
from platecount_common.roles import Role
from platecount_common.tables.writing import workbook
from tests.client import RefusedError
from tests.support import bearer, encoded, plate

CAPPED = """
import resource, sys, time
from pathlib import Path
from platecount.api.cfu import cfu_table
from platecount_common.errors import BadInputError
from platecount_common.cfu.methods import built_in, parse_method
from platecount_common.imaging.photo_files import read_file
from platecount_common.imaging.photos import decode
from platecount_common.cfu.series import Basis
from platecount_gateway.lims.intake.worklist import read_worklist

readers = {
    "photo": lambda path: decode(read_file(path)),
    "worklist": lambda path: read_worklist(path.read_bytes()),
    "table": lambda path: list(cfu_table(path.read_bytes(), built_in("pooled"), Basis())),
    "method": lambda path: parse_method(path.read_text()),
}
mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + 512 * 2**20,) * 2)
for line in sys.stdin:
    kind, path = line.strip().split(" ", 1)
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 10, -1))
    try:
        readers[kind](Path(path))
        print("accepted", flush=True)
    except BadInputError as error:
        print(error, flush=True)
"""
COUNTS = b"sample,dilution,volume_ml,count\n"


def sheet_with(xml):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(["sample"], []))) as plain,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        for name in plain.namelist():
            copy.writestr(name, plain.read(name).replace(b"</sheetData>", xml + b"</sheetData>"))
    return file.getvalue()


def far(cell):
    return b'<row><c r="%s"><v>1</v></c></row>' % cell


def numbered(row, number):
    return b"".join(row % index for index in range(number))


PAST_A_LIMIT = {
    "pixels": ("photo", lambda: encoded(Image.new("1", (14_500, 14_000)), "PNG"), "200 MP"),
    "photo bytes": ("photo", lambda: 2**33, "256 MiB"),
    "table bytes": ("table", lambda: 2**25 + 1, "32 MiB"),
    "table rows": ("table", lambda: COUNTS + b"A,1,1,5\n" * 10**6, "200,000 rows"),
    "colonies": ("table", lambda: COUNTS + b"A,1,1,1e99", "not a count"),
    "plates": ("table", lambda: COUNTS + b"A,1,1,5\n" * 501, "500 plates"),
    "digits": ("table", lambda: COUNTS + b"A,1:1" + b"0" * 10**5 + b",1,5", "60 characters"),
    "worklist rows": ("worklist", lambda: b"sample\n" + b"A\n" * 10**7, "5,000 rows"),
    "empty lines": ("worklist", lambda: b"sample\n" + b"\n" * 2**24, "lines, empty or not"),
    "line": ("worklist", lambda: b"sample\nA" + b"," * 2**24, "1,048,576 characters"),
    "columns": ("worklist", lambda: b"sample" + b",a" * 10**5 + b"\nA" * 5000, "200 columns"),
    "tests": ("worklist", lambda: b"sample,test\n" + numbered(b"A,%d\n", 5000), "30 tests"),
    "controls": ("worklist", lambda: b"sample,controls\n" + numbered(b"A,%d\n", 999), "20 contr"),
    "text": ("worklist", lambda: b"sample,note\n" + numbered(b"A,%d\n", 5000), "500 characters"),
    "sheet rows": ("worklist", lambda: sheet_with(b"<row><c><v>1</v></c></row>" * 10**5), "5,000"),
    "far row": ("worklist", lambda: sheet_with(b'<row r="999999999999"/>'), "lines, empty or not"),
    "far corner": ("worklist", lambda: sheet_with(far(b"CA1000000")), "too much memory"),
    "far column": (
        "worklist",
        lambda: sheet_with(b'<row><c r="XFD2"><v>1</v></c></row>'),
        "200 columns",
    ),
    "cells": ("worklist", lambda: sheet_with(b"<row>" + b"<c/>" * 10**7 + b"</row>"), "elements"),
    "unpacked": ("worklist", lambda: sheet_with(b" " * 2**28), "256 MiB"),
    "method bytes": ("method", lambda: 2**16 + 1, "64 KiB"),
    "method nesting": ("method", lambda: b"low = " + b"[" * 60_000, "not valid TOML"),
}


@pytest.fixture(scope="module")
def capped():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CAPPED], **pipes) as process:
        yield process


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_under_a_cap_on_memory_and_time(capped, limit, tmp_path):
    kind, make, words = PAST_A_LIMIT[limit]
    with (tmp_path / "file").open("wb") as file:
        content = make()
        (file.truncate if isinstance(content, int) else file.write)(content)
    print(kind, file.name, file=capped.stdin, flush=True)
    assert words in capped.stdout.readline()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b'{"sample":' * 10**5, "not a CreateSampleRequest"),
        (b'{"sample": {"tests": [' + b"{}," * 10**6 + b"{}]}}", "1,000,000 values"),
        (b" " * 2**23, "over the limit of 5,5"),
    ],
    ids=["nesting", "values", "size"],
)
def test_json_past_a_limit_is_refused(server, body, words):
    url = f"{server.url}/platecount.v1.SampleService/CreateSample"
    headers = dict(bearer(server.token(Role.TECHNICIAN)))
    reply = server.http.request("POST", url, body=body, headers=headers)
    assert (reply.status, words in reply.json()["message"]) == (400, True)


def test_grpc_has_the_same_limits_on_size(server):
    with grpc.insecure_channel(server.address) as channel:
        call = AccessServiceStub(channel).LogIn.future(LogInRequest(name="a" * 2**20))
        assert "over the limit of 44," in call.exception().details()


def test_a_small_message_of_countless_parts_is_refused_unparsed(server):
    metadata = bearer(server.token(Role.TECHNICIAN))
    # Messages that follow each other are merged.
    body = CountPlateRequest(content=plate()).SerializeToString()
    body += CountPlateRequest(options={"classes": [{}] * 1000}).SerializeToString() * 20_000
    path = "/platecount.v1.GatewayService/CountPlate"
    with grpc.insecure_channel(server.address) as channel:
        call = channel.unary_unary(path).future(body, metadata=metadata)
        assert "1,000,000 values" in call.exception().details()
    headers = dict(metadata) | {"content-type": "application/proto"}
    reply = server.http.request("POST", server.url + path, body=body, headers=headers)
    assert "1,000,000 values" in reply.json()["message"]


def by_hand(client, **more):
    return client.SubmitPlate(reading={"hand_count": {"count": 1}}, **more)


def read_again_and_again(client):
    plate_id = by_hand(client)["id"]
    for _ in range(50):
        client.AddReading(plate_id=plate_id, reading={"hand_count": {"count": 1}})


def edit(client, edits):
    client.change("EditPlate", client.by_photo(client.new_sample(), plate(1)), edits=edits)


CIRCLE = {"x": 500, "y": 500, "radius": 5}
RECORDS_PAST_A_LIMIT = {
    "10,000,000": lambda client: client.by_hand(client.new_sample(), 10**7 + 1),
    "500 characters": lambda client: by_hand(client, file_name="a" * 501),
    "100 characters": lambda client: client.new_sample(id="a" * 101),
    "50 fields": lambda client: client.new_sample(fields={f"f{n}": "a" for n in range(51)}),
    "200 planned": lambda client: client.new_sample({"planned": [{"dilution": "1"}] * 201}),
    "50 readings": read_again_and_again,
    "500 tests": lambda client: client.SignTests(tests=[{}] * 501, meaning="reviewed"),
    "1000 points": lambda client: client.CountPlate(options={"region": [1] * 2002}),
    "5,?000 edits": lambda client: edit(client, [{"kind": "add", "circles": [CIRCLE]}] * 5001),
    "10,?000 added": lambda client: edit(client, [{"kind": "add", "circles": [CIRCLE] * 10_001}]),
}


@pytest.mark.parametrize("words", RECORDS_PAST_A_LIMIT)
def test_a_record_past_a_limit_is_refused(technician, words):
    with pytest.raises(RefusedError, match=f"invalid_argument.*{words}"):
        RECORDS_PAST_A_LIMIT[words](technician)
