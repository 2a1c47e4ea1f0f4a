import numpy as np
import pytest
import torch

import platecount
from platecount.training.train import loop
from platecount.training.train.export import CONTRACTS, load_weights
from platecount.training.train.networks import classifier, detector, surveyor
from platecount.training.train.rebuild import rebuild
from platecount_common.models.bundle import Bundle
from platecount_common.models.inference.local import LocalRuntime
from tests.support import plate, scene

NETWORKS = {
    "surveyor": surveyor.Surveyor,
    "detector": detector.Detector,
    "classifier": classifier.Classifier,
}


@pytest.mark.parametrize("name", NETWORKS)
def test_the_shipped_weights_are_those_of_the_shipped_onnx(bundle, name):
    network, contract = NETWORKS[name]().eval(), CONTRACTS[name]
    load_weights(name, network, bundle.folder)
    images = np.ascontiguousarray(
        scene().photo[None, 400:, 400:][:, : contract.side, : contract.side]
    )
    with torch.no_grad():
        ours = network(torch.from_numpy(images))
    theirs = LocalRuntime({name: bundle.onnx[name]}).run(name, images)[contract.outputs[0]]
    np.testing.assert_allclose(
        ours[0] if isinstance(ours, tuple) else ours, theirs, rtol=0.02, atol=0.05
    )


def test_a_short_rebuild_makes_a_new_model_that_counts(bundle, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/plate.jpg").write_bytes(plate())
    rebuild(tmp_path / "model", tmp_path / "work", 0.1, 60, [tmp_path / "real"], bundle.folder)
    result = platecount.count(plate(), model=tmp_path / "model")
    assert (
        result.provenance.model_version == Bundle.load(tmp_path / "model").version != bundle.version
    )
    assert result.count == pytest.approx(60, rel=0.25)


def test_training_lowers_the_loss_and_a_spent_checkpoint_is_not_trained_again(tmp_path):
    torch.manual_seed(0)
    network, inputs, steps = torch.nn.Linear(16, 16), torch.randn(64, 16), []

    def loss():
        steps.append((network(inputs) - inputs).square().mean())
        return steps[-1]

    loop.fit(network, loss, 0.03, tmp_path / "fit.pt", rate=0.05)
    assert steps[-1] < steps[0] / 2
    taken = len(steps)
    loop.fit(network, loss, 0.03, tmp_path / "fit.pt")
    assert len(steps) == taken


def test_rays_turn_with_their_patch():
    pixels, rays = torch.zeros(1, 32, 32, 3), torch.zeros(1, 32)
    pixels[0, 16 + 6, 16 + 14], rays[0, 2] = 1, 1
    for quarters in range(4):
        for mirror in (False, True):
            turned, moved = classifier._turn(pixels, rays, quarters, mirror)
            y, x = (turned[0, ..., 0].nonzero()[0] - 15.5).tolist()
            assert round(np.arctan2(y, x) / (2 * np.pi) * 32) % 32 == moved.argmax()
