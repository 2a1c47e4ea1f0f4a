from contextlib import ExitStack

import numpy as np
import openvino
import pytest
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2

from deploy.local.stack import Stack
from platecount_common.models.bundle import NETWORKS, Bundle
from platecount_common.models.inference.local import LocalRuntime
from platecount_common.models.inference.repository import Repository
from platecount_common.models.inference.triton import TritonRuntime
from tests.deploy.manifests import ROOT

GPU = ROOT / "deploy/k8s/overlays/gpu"
TYPES = {model_config_pb2.TYPE_UINT8: "u8", model_config_pb2.TYPE_FP32: "f32"}


def parsed(path):
    return text_format.Parse(path.read_text(), model_config_pb2.ModelConfig())


def gpu_configs(folder):
    Repository(folder, GPU).add(Bundle.load())
    return {name: next(folder.glob(f"repository/{name}-*/config.pbtxt")) for name in NETWORKS}


@pytest.mark.parametrize("kind", ["stock", "gpu"])
@pytest.mark.parametrize("network", NETWORKS)
def test_a_configuration_agrees_with_its_onnx_file(network, kind, tmp_path):
    bundle = Bundle.load()
    config = stock = parsed(bundle.folder / network / "config.pbtxt")
    if kind == "gpu":
        config = parsed(gpu_configs(tmp_path)[network])
    assert config.backend == "onnxruntime"
    assert config.max_batch_size >= stock.max_batch_size > 0
    assert config.HasField("dynamic_batching")

    model = openvino.Core().read_model(bundle.onnx[network])
    for declared, ports in ((config.input, model.inputs), (config.output, model.outputs)):
        assert [(each.name, TYPES[each.data_type]) for each in declared] == [
            (port.any_name, port.element_type.get_type_name()) for port in ports
        ]
        assert all(port.partial_shape[0].is_dynamic for port in ports)
    assert openvino.PartialShape([-1, *config.input[0].dims]) == model.input().partial_shape
    images = np.zeros((2, *(320 if side < 0 else side for side in config.input[0].dims)), np.uint8)
    outputs = LocalRuntime({network: bundle.onnx[network]}).run(network, images)
    for output in config.output:
        actual = openvino.PartialShape(outputs[output.name].shape)
        assert openvino.PartialShape([2, *output.dims]).compatible(actual), output.name


@pytest.mark.parametrize("network", NETWORKS)
def test_a_gpu_is_warmed_up_with_the_largest_batch_that_it_can_meet(network, tmp_path):
    config = parsed(gpu_configs(tmp_path)[network])
    assert [group.kind for group in config.instance_group] == [config.instance_group[0].KIND_GPU]
    smallest, largest = config.model_warmup
    assert (smallest.batch_size, largest.batch_size) == (1, config.max_batch_size)
    tile = Bundle.load().settings.search.tile
    (given,) = config.input
    assert largest.inputs[given.name].dims == [tile if side < 0 else side for side in given.dims]


def test_triton_takes_the_gpu_configurations_and_the_precision_is_then_named_f16(tmp_path):
    stack, bundle = Stack(tmp_path), Bundle.load()
    for path in gpu_configs(stack.models).values():
        # There is no GPU here, and its batches would be slow to warm up.
        config = parsed(path)
        config.instance_group[0].kind = config.instance_group[0].KIND_CPU
        del config.model_warmup[1:]
        path.write_text(text_format.MessageToString(config))
    with ExitStack() as running:
        running.push(stack)
        stack.start("triton")
        stack.wait_until_ready()
        runtime = TritonRuntime(stack.address("triton"), bundle.onnx, stack.tls)
        runtime.check()
        assert runtime.precision == "f16"
