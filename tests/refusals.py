"""Asserts an error by its reason code."""

from contextlib import contextmanager

import pytest

from platecount_common.reasons import Reason


@contextmanager
def refused(reason, *named):
    """The block raises an error with this reason, whose message names each of `named`.

    It serves for a PlatecountError, and for the RefusedError of the tests' own client.
    """
    assert reason in Reason.__members__
    with pytest.raises(Exception, check=lambda error: hasattr(error, "reason")) as caught:
        yield caught
    assert caught.value.reason == reason, str(caught.value)
    for name in named:
        assert str(name) in str(caught.value)
