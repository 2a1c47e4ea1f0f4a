"""Photos of a camera's size, which fail one after another."""

from contextlib import suppress

import pytest

from platecount.v1.gateway_pb2 import CountPlatesRequest
from platecount.v1.gateway_pb2_grpc import GatewayServiceStub
from platecount_common.roles import Role
from platecount_common.rpc.client import ServiceClient
from tests.client import Client, RefusedError
from tests.faults.memory import private_megabytes
from tests.support import bearer, eventually, plate

CALLS, PHOTO_MEGABYTES = 15, 8


@pytest.mark.parametrize("away", ["minio", "detector"])
def test_a_refused_photo_is_not_kept_in_memory(stack, away):
    client = Client(stack.gateway(), stack.token(Role.TECHNICIAN))
    photo = plate() + bytes(PHOTO_MEGABYTES * 10**6)

    def counts():
        with suppress(RefusedError):
            return client.CountPlate(content=photo)
        return None

    for _ in range(4):
        eventually(counts)
    before = private_megabytes(stack, "gateway")
    stack.kill(*stack.replicas(away))
    try:
        for _ in range(CALLS):
            with pytest.raises(RefusedError, match="unavailable"):
                client.CountPlate(content=photo)
        assert private_megabytes(stack, "gateway") - before < CALLS * PHOTO_MEGABYTES
    finally:
        stack.start(*stack.replicas(away))
        stack.wait_until_ready()


def test_the_broken_photos_of_a_batch_are_not_kept_in_memory(stack):
    broken = CountPlatesRequest(plate={"content": bytes(PHOTO_MEGABYTES * 10**6)})
    metadata, weights = bearer(stack.token(Role.TECHNICIAN)), []
    with ServiceClient("gateway", stack.address("gateway")).channel as channel:
        batch = iter([broken] * 4 * CALLS)
        for reply in GatewayServiceStub(channel).CountPlates(batch, metadata=metadata):
            assert "not a readable" in reply.error
            weights.append(private_megabytes(stack, "gateway"))
    assert max(weights) - max(weights[:CALLS]) < CALLS * PHOTO_MEGABYTES
