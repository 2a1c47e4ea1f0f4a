import numpy as np
import pytest
import torch

import platecount
from platecount.training.synthetic.rng import Rng
from platecount.training.synthetic.saving import write_scene
from platecount.training.synthetic.scene_stream import window
from platecount.training.train import crops
from platecount.training.train.export import load_detector
from platecount.training.train.importing import import_checkpoint
from platecount.training.train.networks import detector
from platecount_common.errors import BadInputError
from platecount_common.models.bundle import Bundle
from platecount_common.models.inference.local import LocalRuntime
from tests.support import plate, run, scene


def checkpoint(folder, architecture, fused=False):
    """Random weights, with statistics that make the output depend on the picture."""
    from ultralytics.nn import tasks

    torch.manual_seed(0)
    kind = tasks.ClassificationModel if "cls" in architecture else tasks.DetectionModel
    yolo = kind(architecture, nc=2, verbose=False)
    yolo.names = {0: "yeast", 1: "mould"}
    for layer in yolo.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    yolo(torch.rand(4, 3, 128, 128))
    yolo = yolo.eval().half().float()
    if fused:
        yolo.end2end = True
        yolo.fuse(verbose=False)
    torch.save({"model": yolo, "train_args": {"imgsz": 640}}, folder / "best.pt")
    return folder / "best.pt", yolo


@pytest.mark.parametrize("architecture", ["yolov8n.yaml", "yolo26n.yaml", "yolov8n-p6.yaml"])
def test_an_imported_detector_gives_what_ultralytics_gives(architecture, tmp_path):
    path, yolo = checkpoint(tmp_path, architecture)
    import_checkpoint(path, tmp_path / "model", None)
    model = Bundle.load(tmp_path / "model")
    assert (model.settings.classes, model.settings.search.dish_pixels) == (("yeast", "mould"), 640)
    images = np.random.default_rng(0).integers(0, 256, (1, 384, 384, 3), np.uint8)
    yolo.end2end = False
    with torch.no_grad():
        theirs = yolo(torch.from_numpy(images).permute(0, 3, 1, 2) / 255)[0].numpy()
    runtime = LocalRuntime(model.onnx)
    # Random weights magnify rounding here and there.
    assert np.isclose(runtime.run("detector", images)["head"], theirs, 0.01, 0.01).mean() > 0.98
    assert runtime.run("detector", scene().photo[None, :352, :352])["head"].shape[1] == 6
    assert load_detector(model.folder).yolo.model[-1].nc == 2


def test_a_fused_end_to_end_detector_is_not_cut_at_300_objects(tmp_path):
    import_checkpoint(checkpoint(tmp_path, "yolo26n.yaml", fused=True)[0], tmp_path / "model", 320)
    runtime = LocalRuntime(Bundle.load(tmp_path / "model").onnx)
    assert runtime.run("detector", scene().photo[None, :320, :320])["head"].shape == (1, 6, 2100)
    result = platecount.count(plate(), model=tmp_path / "model")
    assert {tally.name for tally in result.labels} >= {"yeast", "mould"}


def test_what_is_no_detector_is_refused(tmp_path):
    (tmp_path / "notes.pt").write_text("not weights")
    for path, message in (
        (tmp_path / "yolov8n.pt", "there is no file"),
        (tmp_path / "notes.pt", "not an Ultralytics checkpoint"),
        (checkpoint(tmp_path, "yolov8n-cls.yaml")[0], "ends in Classify"),
    ):
        with pytest.raises(BadInputError, match=message):
            import_checkpoint(path, tmp_path / "model", None)
    assert not (tmp_path / "model").exists()


def test_labelled_plates_choose_its_thresholds_and_report_on_it(tmp_path):
    for seed, split in enumerate(["train", "val", "test"]):
        write_scene(scene(5, seed, side=500), tmp_path / "plates", split, f"plate-{seed}")
    path, out = checkpoint(tmp_path, "yolov8n.yaml")[0], tmp_path / "model"
    done = run(
        "model", "import", path, "--out", out, "--dish-pixels=320", "--data", tmp_path / "plates"
    )
    assert done.returncode == 0, done.stderr
    model = Bundle.load(out)
    assert f"chose a score of {model.settings.thresholds.score}," in done.stdout
    assert model.version in (out / "report.html").read_text()


def test_an_imported_detector_trains_on_and_has_no_teacher(tmp_path):
    import_checkpoint(checkpoint(tmp_path, "yolov8n.yaml")[0], tmp_path / "model", 320)
    assert not (tmp_path / "model/teacher").exists()
    yolo, rng = load_detector(tmp_path / "model"), Rng(0)
    before = [weight.clone() for weight in yolo.parameters()]
    detector.train(yolo, lambda: crops.of_scene(window(rng), rng), 0.02, tmp_path / "yolo.pt")
    assert any(not torch.equal(*pair) for pair in zip(before, yolo.parameters(), strict=True))
