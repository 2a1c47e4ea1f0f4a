import pytest

from platecount_common.errors import UnavailableError
from platecount_common.storage.s3 import S3Store
from tests.client import listening


def test_a_store_that_asks_for_a_long_wait_is_unavailable_at_once():
    with listening(lambda _: (503, {"retry-after": "60"}, b"")) as (url, received):
        with pytest.raises(UnavailableError):
            S3Store(url, "key", "secret", "bucket").get("a")
        assert received.qsize() == 1
