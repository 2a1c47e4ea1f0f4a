"""Teaches the detector a laboratory's plates, within a wall time."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from timeit import repeat

import numpy as np

from platecount.training.datasets import Dataset, Labelled
from platecount.training.datasets.scaled_plates import ScaledPlate, scale_plates
from platecount.training.synthetic.rng import Rng
from platecount.training.synthetic.scene_stream import Pool, window
from platecount.training.train import crops
from platecount.training.train.copy_paste import prepare_pasting
from platecount.training.train.export import export, load_detector
from platecount.training.train.networks import detector
from platecount.training.train.outcome import TrainingOutcome
from platecount.training.train.resuming import fingerprint_of, planned_minutes
from platecount.training.train.thresholds import ON_VALIDATION, tune_model
from platecount.training.train.workspace import WORK, model_in_progress
from platecount_common.errors import BadInputError
from platecount_common.imaging import photo_files
from platecount_common.models.bundle import TEACHER, Bundle
from platecount_common.models.inference.local import LocalRuntime
from platecount_common.reasons import Reason
from platecount_detector.detect import detect

CONTACT_SHEET = "copy-paste.jpg"
READING_SHARE, CUTTING_SHARE, CHECKING_SHARE = 0.15, 0.08, 0.25
"""The most of the time that each may take."""
PASTED_SHARE = 0.3
RENDERED_SHARE = 0.12
"""Of the crops. A few plates show few of the marks and growths that the model already knows."""
RATE = 2e-3
LOADS, COUNTS_A_PLATE = 10, 4
"""What exporting, tuning and reporting take: in loads of a model, and in counts of each plate."""
CHECKPOINTS = "checkpoints"


def fine_tune_detector(
    data: Dataset, start: Bundle, out: Path, minutes: float, sam: str | None, began: float
) -> TrainingOutcome:
    """`sam` names the model for copy-paste, if any. `began` is on the monotonic clock."""
    seconds = minutes * 60
    data = with_boxes(data)
    train, val, test = data.train, data.val, data.test
    networks = {
        name: load_detector(start.folder, name)
        for name in (TEACHER, "detector")
        if name in start.onnx
    }
    classes = _detector_classes(data.names, start, networks["detector"].classes)
    with model_in_progress(start.folder, out) as draft:
        plates = scale_plates(train, data.names, start, time.monotonic() + READING_SHARE * seconds)
        notes = [*data.notes, f"It learned from {len(plates)} of the {len(train)} training plates."]
        rng = Rng(time.time_ns())
        stages = {"real": (lambda: plates[rng.integers(len(plates))], 1.0)}
        if sam:
            deadline = time.monotonic() + CUTTING_SHARE * seconds
            paster, note = prepare_pasting(plates, sam, out / CONTACT_SHEET, deadline)
            notes.append(note)
            if paster:
                pasted = Pool(lambda: paster.plate(rng), 40, 24, rng)
                real, _ = stages["real"]
                stages = {"pasted": (pasted.draw, PASTED_SHARE), "real": (real, 1 - PASTED_SHARE)}

        loading, counting = _costs(start, train[0])
        most = max(round(CHECKING_SHARE * seconds / (2 * COUNTS_A_PLATE * counting)), 2)
        val, held_out = val[:most], (test or val)[:most]
        finishing = LOADS * loading + COUNTS_A_PLATE * counting * (len(val) + len(held_out))
        left = max(began + 0.99 * seconds - finishing - time.monotonic(), 0.1 * seconds) / 60
        work = out / WORK / CHECKPOINTS
        left = planned_minutes(work, fingerprint_of(train, start, minutes, sam), left)
        for name, network in networks.items():
            for stage, (plate, share) in stages.items():
                stage_minutes, checkpoint = (
                    share * left / len(networks),
                    work / f"{name}-{stage}.pt",
                )
                detector.train(
                    network, _crops(plate, classes, rng), stage_minutes, checkpoint, RATE
                )
            export(name, network, draft)
        notes += [f"Training took {left:.1f} of the {minutes:g} minutes.", tune_model(draft, val)]
    if held_out and not test:
        notes.append(ON_VALIDATION)
    return TrainingOutcome(held_out, notes)


def with_boxes(data: Dataset) -> Dataset:
    """Without the plates that are labelled only by their species."""
    train, val, test = (
        [plate for plate in split if not plate.species]
        for split in (data.train, data.val, data.test)
    )
    if not any(len(plate.boxes) for plate in train):
        raise BadInputError(
            "a detector learns from boxes, and no training plate has one", Reason.DATASET_EMPTY
        )
    return replace(data, train=train, val=val, test=test)


def _costs(model: Bundle, plate: Labelled) -> tuple[float, float]:
    """The seconds that this machine takes to load the model and count, and to count again."""
    runtime = LocalRuntime(model.onnx)
    content = photo_files.read_file(plate.photo)
    first, again = repeat(
        lambda: detect(content, runtime, model.settings.search), number=1, repeat=2
    )
    return first, again


def _detector_classes(names: tuple[str, ...], start: Bundle, outputs: int) -> list[int]:
    """The detector's class for each name. Species are the classifier's work, unless imported."""
    if outputs == 1:
        return [0] * len(names)
    known = start.settings.classes
    if len(known) != outputs or not set(names) <= set(known):
        raise BadInputError(
            f"this detector has {outputs} classes of its own, and cannot learn {', '.join(names)}",
            Reason.MODEL_INVALID,
        )
    return [known.index(name) for name in names]


def _crops(
    plate: Callable[[], ScaledPlate], classes: list[int], rng: Rng
) -> Callable[[], crops.Crop]:
    rendered = Pool(lambda: window(rng), 500, 8, rng)

    def draw() -> crops.Crop:
        if not any(classes) and rng.chance(RENDERED_SHARE):
            return crops.of_scene(rendered.draw(), rng)
        chosen = plate()
        return crops.of_plate(replace(chosen, classes=np.take(classes, chosen.classes)), rng)

    return draw
