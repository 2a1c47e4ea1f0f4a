import numpy as np
import pytest

from platecount_common.errors import NotFoundError
from platecount_common.models.inference.local import LocalRuntime
from platecount_common.storage.folder import FolderStore
from tests.contracts import RuntimeContract, StoreContract
from tests.support import scene


class TestFolderStore(StoreContract):
    @pytest.fixture
    def store(self, tmp_path):
        return FolderStore(tmp_path / "store")

    def test_does_not_follow_a_link_out_of_its_folder(self, store, tmp_path):
        (tmp_path / "outside").write_text("private")
        (tmp_path / "store/link").symlink_to(tmp_path / "outside")
        with pytest.raises(NotFoundError):
            store.get("link")


class TestLocalRuntime(RuntimeContract):
    @pytest.fixture(scope="class")
    @classmethod
    def runtime(cls, bundle):
        return LocalRuntime(bundle.onnx)

    @pytest.mark.parametrize(
        ("network", "side"), [("detector", 640), ("surveyor", 256), ("classifier", 32)]
    )
    def test_the_thread_count_does_not_change_a_bit(self, bundle, runtime, network, side):
        images = np.ascontiguousarray(scene().photo[None, 400 : 400 + side, 400 : 400 + side])
        alone = LocalRuntime({network: bundle.onnx[network]}, threads=1).run(network, images)
        for name, values in runtime.run(network, images).items():
            np.testing.assert_array_equal(values, alone[name])

    def test_a_cache_that_is_warm_damaged_or_unusable_changes_nothing(self, bundle, tmp_path):
        images = np.ascontiguousarray(scene().photo[None, 400:656, 400:656])

        def maps(cache):
            return LocalRuntime(bundle.onnx, cache=cache).run("surveyor", images)["maps"]

        first = maps(tmp_path)
        (kept,) = tmp_path.iterdir()
        written = kept.stat().st_ino
        np.testing.assert_array_equal(maps(tmp_path), first)
        assert kept.stat().st_ino == written
        content = kept.read_bytes()
        kept.write_bytes(content[:50_000] + bytes(20_000) + content[70_000:])
        np.testing.assert_array_equal(maps(tmp_path), first)
        np.testing.assert_array_equal(maps(kept), first)
