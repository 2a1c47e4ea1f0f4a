"""What both the laptop's and the cluster's implementation of an interface must do."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from platecount_common.errors import BadInputError
from tests.refusals import refused


class StoreContract:
    def test_returns_the_bytes_that_were_put(self, store):
        store.put("photos/plaque é.jpg", b"first")
        store.put("photos/plaque é.jpg", b"\x00\xffsecond")
        assert store.get("photos/plaque é.jpg") == b"\x00\xffsecond"
        store.check()

    def test_a_missing_key_is_not_found(self, store):
        with refused("OBJECT_NOT_FOUND"):
            store.get("photos/absent")

    @pytest.mark.parametrize("key", ["", "/top", "a/../../b", "a//b", "a\\b", "a\0b", "x" * 2000])
    def test_refuses_keys_that_are_not_plain_paths(self, store, key):
        with pytest.raises(BadInputError):
            store.get(key)
        with pytest.raises(BadInputError):
            store.put(key, b"x")

    def test_deletes_only_old_objects_under_the_prefix(self, store):
        store.put("old/a", b"x")
        store.put("older/a", b"x")
        now, minute = datetime.now(UTC), timedelta(minutes=1)
        assert store.delete_older("old", now - minute) == 0
        assert store.delete_older("old", now + minute) == 1
        assert store.get("older/a") == b"x"


class RuntimeContract:
    @pytest.mark.parametrize(
        ("network", "size", "output", "shape"),
        [
            ("detector", (64, 96), "head", (5, 126)),
            ("surveyor", (256, 256), "maps", (4, 64, 64)),
            ("classifier", (32, 32), "rays", (32,)),
        ],
    )
    def test_each_image_of_a_batch_gets_its_own_answer(self, runtime, network, size, output, shape):
        images = np.random.default_rng(0).integers(0, 256, (3, *size, 3), np.uint8)
        together = runtime.run(network, images)[output]
        assert together.shape == (3, *shape)
        np.testing.assert_allclose(
            runtime.run(network, images[1:2])[output][0], together[1], atol=1e-3
        )
        runtime.check()
