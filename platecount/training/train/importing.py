"""Makes a model of a detector that Ultralytics trained."""

import pickle
from pathlib import Path
from typing import Any

from ultralytics.nn.modules import Detect
from ultralytics.nn.tasks import load_checkpoint

from platecount.training.metrics.tuning import with_values
from platecount.training.train.export import export
from platecount.training.train.networks.yolo import PLAIN_LEVELS, Yolo
from platecount.training.train.workspace import model_in_progress
from platecount_common.errors import BadInputError
from platecount_common.models.bundle import Bundle, Settings
from platecount_common.reasons import Reason

ULTRALYTICS_SCORE = 0.25
"""Its default confidence, which a checkpoint's maker will have judged it by."""
SMALLEST_DISH, LARGEST_DISH = 320, 6400


def import_checkpoint(checkpoint: Path, out: Path, dish_pixels: int | None) -> Settings:
    """The surveyor and the classifier are the shipped ones."""
    yolo, shipped = _read(checkpoint), Bundle.load()
    size = yolo.args["imgsz"]
    dish_pixels = dish_pixels or max(size if isinstance(size, list | tuple) else [size])
    if not SMALLEST_DISH <= dish_pixels <= LARGEST_DISH:
        raise BadInputError(
            f"a dish cannot be searched at {dish_pixels} pixels: "
            f"give --dish-pixels from {SMALLEST_DISH} to {LARGEST_DISH}",
            Reason.FIELD_INVALID,
        )
    # Its scores are on a scale of their own, so look-alikes do not raise them.
    alone = shipped.settings.thresholds.model_copy(update={"context": None})
    start = shipped.settings.model_copy(update={"thresholds": alone})
    weight = start.thresholds.classifier_weight
    score = round(ULTRALYTICS_SCORE ** (1 - weight), 2)
    # It knows colonies only at the size that it was trained on, so no finer search is made.
    search = start.search.model_copy(
        update={
            "dish_pixels": dish_pixels,
            "pinpoint_width": 0,
            "decoder": "yolo",
            "second_opinion": None,
            "duplicate_distance": 0,
        }
    )
    settings = with_values(start, search.duplicate_iou, weight, score).model_copy(
        update={"search": search, "classes": tuple(map(str, yolo.names.values()))}
    )
    architecture = {key: value for key, value in yolo.yaml.items() if key != "yaml_file"}
    with model_in_progress(shipped.folder, out) as draft:
        export("detector", Yolo(architecture | {PLAIN_LEVELS: True}, yolo), draft)
        settings.write(draft)
    return settings


def _read(checkpoint: Path) -> Any:
    # Ultralytics would try to download a name that is no file.
    if not checkpoint.is_file():
        raise BadInputError(f"there is no file {checkpoint}", Reason.MODEL_INVALID)
    try:
        yolo, _ = load_checkpoint(checkpoint.resolve())
    except (pickle.UnpicklingError, AssertionError, EOFError, RuntimeError, TypeError) as error:
        raise BadInputError(
            f"{checkpoint} is not an Ultralytics checkpoint: {error}", Reason.MODEL_INVALID
        ) from error
    head = yolo.model[-1]
    if yolo.task != "detect" or not isinstance(head, Detect):
        raise BadInputError(
            f"{checkpoint} ends in {type(head).__name__}, not in YOLO's detection head",
            Reason.MODEL_INVALID,
        )
    if yolo.yaml.get("channels", 3) != 3:
        raise BadInputError(f"{checkpoint} does not take RGB photos", Reason.MODEL_INVALID)
    if head.cv2 is None:
        # Fusing leaves only the end-to-end branch, which is as good before its cut at 300 objects.
        head.cv2, head.cv3 = head.one2one_cv2, head.one2one_cv3
        del head.one2one_cv2, head.one2one_cv3
    return yolo
