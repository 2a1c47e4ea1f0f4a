"""Photos of a camera's size, sent again and again while something that they need is away."""

from contextlib import suppress

import pytest

from platecount.core.roles import Role
from tests.client import Client, RefusedError
from tests.faults.memory import private_megabytes
from tests.support import eventually, plate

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
