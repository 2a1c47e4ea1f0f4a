from pathlib import Path

import pytest

from deploy.local.stack import BUCKET
from platecount_common.errors import UnavailableError
from platecount_common.models.inference.triton import TritonRuntime
from platecount_common.storage.s3 import S3Store
from tests.contracts import RuntimeContract, StoreContract


class TestS3Store(StoreContract):
    @pytest.fixture
    def store(self, stack):
        return S3Store(stack.s3_url, *stack.s3_keys, BUCKET)


class TestTritonRuntime(RuntimeContract):
    @pytest.fixture
    def runtime(self, stack, bundle):
        return TritonRuntime(stack.address("triton"), bundle.onnx, stack.tls)

    def test_other_weights_cannot_stand_in(self, stack):
        with pytest.raises(UnavailableError):
            TritonRuntime(
                stack.address("triton"), {"detector": Path("17/model.onnx")}, stack.tls
            ).check()
