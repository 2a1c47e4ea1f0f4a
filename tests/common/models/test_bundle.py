import shutil

import pytest
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2

from platecount_common.models.bundle import NETWORKS, Bundle
from tests.refusals import refused


@pytest.fixture
def copy(bundle, tmp_path):
    return shutil.copytree(bundle.folder, tmp_path / "model")


def test_the_version_follows_the_content(bundle, copy):
    assert Bundle.load(copy).version == bundle.version
    settings = copy / "bundle.json"
    settings.write_text(settings.read_text().replace('"colony"', '"cfu"'))
    assert Bundle.load(copy).version != bundle.version


def test_an_altered_network_is_refused(copy):
    with Bundle.load(copy).onnx["detector"].open("ab") as file:
        file.write(b"x")
    with refused("MODEL_INVALID"):
        Bundle.load(copy)


@pytest.mark.parametrize("network", NETWORKS)
def test_triton_can_parse_the_configuration(bundle, network):
    config = text_format.Parse(
        (bundle.folder / network / "config.pbtxt").read_text(), model_config_pb2.ModelConfig()
    )
    assert (config.name, config.backend) == (network, "onnxruntime")
    assert config.input[0].data_type == model_config_pb2.TYPE_UINT8
