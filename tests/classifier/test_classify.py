import numpy as np
import pytest

from platecount.training.synthetic.scenes import render_window
from platecount_classifier.classify import classify
from platecount_classifier.colour import colours
from platecount_common.models.inference.local import LocalRuntime
from platecount_common.plate import boxes
from platecount_detector.patches import cut_patches
from platecount_detector.scaling import Frame
from platecount_postproc import shapes
from tests.support import scene


@pytest.fixture(scope="module")
def look_at(bundle):
    runtime = LocalRuntime({"classifier": bundle.onnx["classifier"]})
    return lambda photo, box: classify(
        cut_patches(Frame(photo, np.zeros(2), np.ones(2)), box), runtime
    )


def test_outlines_follow_the_colonies_and_not_their_boxes(look_at):
    drawn = scene()
    appearance = look_at(drawn.photo, drawn.boxes + np.array([-1, -1, 1, 1]))
    errors = 2 * appearance.rays.mean(axis=1) / shapes.diameters(shapes.areas(drawn.outlines)) - 1
    assert np.median(np.abs(errors)) < 0.07
    assert (appearance.kinds.argmax(axis=1) == 0).mean() > 0.9


def test_bubbles_in_unseen_scenes_are_not_colonies(look_at):
    verdicts = []
    for seed in range(900_000, 900_080):
        drawn = render_window(seed, 256)
        box = (
            drawn.artefact_boxes[np.array(drawn.artefact_kinds) == "bubble"]
            if drawn.artefact_kinds
            else []
        )
        if len(box) and len(drawn.boxes) < 10:
            inside = (box > 0).all(axis=1) & (box < 256).all(axis=1) & (boxes.widths(box) > 10)
            verdicts += (
                look_at(drawn.photo, box[inside]).kinds[:, 0].tolist() if inside.any() else []
            )
    assert len(verdicts) > 10
    assert (np.array(verdicts) < 0.5).mean() > 0.8


def test_a_highlight_does_not_tint_the_colour():
    patch = np.full((1, 32, 32, 3), (200, 190, 120), np.uint8)
    patch[0, 10:22, 10:22] = (20, 60, 180)
    patch[0, 12:15, 12:15] = 255
    colour, background = colours(patch, np.full((1, 32), 0.22))
    assert (colour.tolist(), background.tolist()) == ([[20, 60, 180]], [[200, 190, 120]])
