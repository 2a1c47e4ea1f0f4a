"""Rebuilds the shipped models: `make models`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from platecount.core import photo_files
from platecount.core.bundle import SETTINGS_FILE, Bundle, Settings, shipped_models
from platecount.core.inference.local import LocalRuntime
from platecount.training.examples import Examples, mine
from platecount.training.learn import classifier, crops, detector, surveyor
from platecount.training.learn.export import export, load_weights
from platecount.training.real_scenes import real_scenes
from platecount.training.render.dice import Dice
from platecount.training.scene_cache import scenes

REAL_SHARE = 0.08
SHARES = {"surveyor": 0.15, "first detector": 0.2, "detector": 0.5, "classifier": 0.15}


def rebuild(
    out: Annotated[Path, typer.Argument(help="The new model's folder.")],
    work: Annotated[Path, typer.Option(help="Scenes and checkpoints. Run again to resume.")] = Path(
        "build/training"
    ),
    minutes: Annotated[float, typer.Option(help="Of training, rendering aside.")] = 180,
    windows: Annotated[
        int, typer.Option(help="Scenes for the detector: 0.35 MB of memory each.")
    ] = 20_000,
    real: Annotated[
        list[Path] | None, typer.Option(help="A folder of photos that may be learned from.")
    ] = None,
    start: Annotated[
        Path | None, typer.Option(help="A model whose weights to train on from.")
    ] = None,
) -> None:
    """Trains the three networks on rendered plates. The settings are the shipped ones."""
    out.mkdir(parents=True, exist_ok=True)
    settings_file = shipped_models() / SETTINGS_FILE
    search = Settings.model_validate_json(settings_file.read_bytes()).search
    if not (out / SETTINGS_FILE).exists():
        shutil.copyfile(settings_file, out / SETTINGS_FILE)
    unet = surveyor.Surveyor()
    yolo = detector.Detector()
    cnn = classifier.Classifier()
    if start:
        for name, network in (("surveyor", unet), ("detector", yolo), ("classifier", cnn)):
            load_weights(name, network, start)

    def budget(stage: str) -> tuple[float, Path]:
        return minutes * SHARES[stage], work / f"{stage}.pt"

    surveyor.train(unet, scenes(work, "overview", range(windows // 3)), *budget("surveyor"))
    onnx = {"surveyor": export("surveyor", unet, out)}
    views = scenes(work, "window", range(windows))
    detector.train(yolo, crops.from_scenes(views, Dice(1)), *budget("first detector"))
    labeller = LocalRuntime(onnx | {"detector": export("detector", yolo, out)})
    for folder in real or []:
        files = photo_files.photos_in(folder)
        each = round(REAL_SHARE * windows / len(real or []) / max(len(files), 1))
        views += [scene for file in files for scene in real_scenes(file, each, labeller, search)]
    detector.train(yolo, crops.from_scenes(views, Dice(2)), *budget("detector"))
    miner = LocalRuntime({"detector": export("detector", yolo, out)})
    classifier.train(
        cnn, Examples.join([mine(view, miner, search) for view in views]), *budget("classifier")
    )
    export("classifier", cnn, out)
    print(f"Model {Bundle.load(out).version} is in {out}.")


if __name__ == "__main__":
    typer.run(rebuild)
