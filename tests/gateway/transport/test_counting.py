import hashlib
import json
import threading
from datetime import timedelta

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import platecount
from platecount.v1 import gateway_pb2 as api
from platecount.v1.gateway_pb2_grpc import GatewayServiceStub
from platecount_common.roles import Role
from platecount_common.storage.folder import FolderStore
from platecount_gateway.pipeline.uploads import Uploads
from tests.support import RunningServer, bearer, eventually, plate


@pytest.fixture(scope="module")
def channel(server):
    with grpc.insecure_channel(server.address) as opened:
        yield opened


@pytest.fixture(scope="module")
def stub(channel):
    return GatewayServiceStub(channel)


@pytest.fixture(scope="module")
def expected():
    return platecount.count(plate()).count


def failure(call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as caught:
        call(*arguments, **options)
    return caught.value.code().name, caught.value.details()


def test_bytes_are_counted_and_stored_under_their_hash(server, stub, token, expected, bundle):
    result = stub.CountPlate(api.CountPlateRequest(content=plate()), metadata=bearer(token)).result
    digest = hashlib.sha256(plate()).hexdigest()
    assert (result.count, result.provenance.photo_sha256, result.provenance.model_version) == (
        expected,
        digest,
        bundle.version,
    )
    assert (server.data_dir / "objects/uploads" / digest).read_bytes() == plate()


def test_a_streamed_upload_is_counted(stub, token, expected):
    pieces = [
        api.CountPlateUploadRequest(chunk=plate()[i : i + 9000])
        for i in range(0, len(plate()), 9000)
    ]
    assert stub.CountPlateUpload(iter(pieces), metadata=bearer(token)).result.count == expected


def test_an_object_key_reaches_the_inbox_alone(server, stub, token, expected):
    FolderStore(server.data_dir / "objects").put("inbox/a.jpg", plate())

    def count(key):
        return stub.CountPlate(api.CountPlateRequest(object_key=key), metadata=bearer(token))

    assert count("inbox/a.jpg").result.count == expected
    assert failure(count, "inbox/b.jpg")[0] == "NOT_FOUND"
    for key in ("inbox/../../platecount.sqlite", f"uploads/{hashlib.sha256(plate()).hexdigest()}"):
        assert failure(count, key)[0] == "INVALID_ARGUMENT"


def test_a_batch_answers_in_order_and_survives_a_bad_photo(stub, token, expected):
    contents = {"a": plate(), "b": b"junk", "c": plate(0)}
    requests = (
        api.CountPlatesRequest(plate={"source": name, "content": content})
        for name, content in contents.items()
    )
    a, b, c = stub.CountPlates(requests, metadata=bearer(token))
    assert (a.source, a.result.count, b.WhichOneof("outcome"), c.WhichOneof("outcome")) == (
        "a",
        expected,
        "error",
        "result",
    )


def test_a_bad_photo_is_named(stub, token):
    request = api.CountPlateRequest(content=b"", source="a.jpg")
    assert failure(stub.CountPlate, request, metadata=bearer(token)) == (
        "INVALID_ARGUMENT",
        "a.jpg: the file is empty",
    )


def test_counting_needs_a_technicians_token(server, stub):
    request = api.CountPlateRequest(content=plate())
    assert failure(stub.CountPlate, request)[0] == "UNAUTHENTICATED"
    assert failure(stub.CountPlate, request, metadata=bearer("guess"))[0] == "UNAUTHENTICATED"
    assert (
        failure(stub.CountPlate, request, metadata=bearer(server.token(Role.VIEWER)))[0]
        == "PERMISSION_DENIED"
    )


def test_health_reflection_metrics_and_logs(server, channel, stub, token):
    stub.CountPlate(
        api.CountPlateRequest(content=plate()),
        metadata=[*bearer(token), ("x-request-id", "lims-17")],
    )
    health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health_pb2.HealthCheckResponse.SERVING
    assert (
        "platecount.v1.GatewayService" in ProtoReflectionDescriptorDatabase(channel).get_services()
    )
    assert (
        'platecount_rpc_requests_total{method="CountPlate",status="OK"}'
        in server.get("/metrics").data.decode()
    )
    log = server.log.read_text()
    assert [
        line["status"]
        for line in map(json.loads, log.splitlines())
        if line.get("request_id") == "lims-17"
    ] == ["OK"]
    assert token not in log


def test_sigterm_lets_a_call_in_progress_finish(tmp_path, expected):
    with RunningServer(tmp_path) as server, grpc.insecure_channel(server.address) as channel:
        go_on = threading.Event()

        def pieces():
            yield api.CountPlateUploadRequest(chunk=plate()[:100])
            go_on.wait(30)
            yield api.CountPlateUploadRequest(chunk=plate()[100:])

        call = GatewayServiceStub(channel).CountPlateUpload.future(
            pieces(), metadata=bearer(server.token(Role.ADMIN))
        )
        eventually(lambda: b'active{method="CountPlateUpload"} 1' in server.get("/metrics").data)
        server.process.terminate()
        eventually(lambda: not server.is_ready())
        go_on.set()
        assert call.result(30).result.count == expected
        assert server.process.wait(30) == 0


def test_uploads_expire_and_the_inbox_does_not(tmp_path):
    store = FolderStore(tmp_path)
    store.put("inbox/kept", b"x")
    Uploads(store, timedelta(hours=1)).accept(b"photo")
    assert Uploads(store, timedelta(hours=1)).sweep() == 0
    assert Uploads(store, timedelta(seconds=-1)).sweep() == 1
    assert store.get("inbox/kept") == b"x"
