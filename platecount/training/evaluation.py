"""Scores results against labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from platecount.core import boxes
from platecount.core.arrays import Array
from platecount.core.colonies import Colonies
from platecount.core.results import PlateResult
from platecount.training.datasets import Labelled

MATCH_IOU = 0.5


@dataclass(frozen=True, eq=False)
class Compared:
    photo: Path
    truth: Array
    result: PlateResult
    counted: Colonies
    """Best first."""
    matches: Array
    """For each counted colony, its row in `truth`, or -1."""

    @classmethod
    def of(cls, labelled: Labelled, result: PlateResult) -> "Compared":
        truth = labelled.boxes * ([result.width, result.height] * 2)
        counted = result.colonies[result.colonies.counted]
        counted = counted[np.argsort(-counted.score, kind="stable")]
        return cls(
            labelled.photo, truth, result, counted, boxes.match(counted.box, truth, MATCH_IOU)
        )

    @property
    def missed(self) -> Array:
        return np.delete(self.truth, self.matches[self.matches >= 0], axis=0)

    @property
    def invented(self) -> Colonies:
        return self.counted[self.matches < 0]


@dataclass(frozen=True)
class Scores:
    plates: int
    colonies: int
    ap50: float | None
    map: float | None
    precision: float | None
    recall: float | None
    count_error: float | None
    """Mean absolute error as a share of the true count, over the plates that have colonies."""
    mean_absolute_error: float
    flagged_plates: int


def score(plates: Sequence[Compared]) -> Scores:
    truths = np.array([len(plate.truth) for plate in plates])
    counts = np.array([plate.result.count for plate in plates])
    hits = sum(int((plate.matches >= 0).sum()) for plate in plates)
    by_iou = _average_precision(plates) if truths.any() else None
    return Scores(
        plates=len(plates),
        colonies=int(truths.sum()),
        ap50=None if by_iou is None else float(by_iou[0]),
        map=None if by_iou is None else float(by_iou.mean()),
        precision=hits / int(counts.sum()) if counts.any() else None,
        recall=hits / int(truths.sum()) if truths.any() else None,
        count_error=count_error(counts, truths),
        mean_absolute_error=float(np.abs(counts - truths).mean()),
        flagged_plates=sum(plate.result.needs_review for plate in plates),
    )


def count_error(counts: Array, truths: Array) -> float | None:
    grown = truths > 0
    return float((np.abs(counts - truths)[grown] / truths[grown]).mean()) if grown.any() else None


def _average_precision(plates: Sequence[Compared]) -> Array:
    """COCO's AP at each IoU from 0.5 to 0.95, as one class, with its cap of 100 boxes lifted."""
    truths: list[dict[str, Any]] = []
    found: list[dict[str, Any]] = []
    for image, plate in enumerate(plates):
        common = {"image_id": image, "category_id": 1}
        for box in boxes.as_xywh(plate.truth).tolist():
            truths.append(
                common | {"id": len(truths) + 1, "bbox": box, "area": box[2] * box[3], "iscrowd": 0}
            )
        ranked = plate.result.colonies[plate.result.colonies.reason != "outside_dish"]
        for box, confidence in zip(
            boxes.as_xywh(ranked.box).tolist(), ranked.score.tolist(), strict=True
        ):
            found.append(common | {"bbox": box, "score": confidence})
    if not found:
        return np.zeros(1)
    images = [{"id": image} for image in range(len(plates))]
    truth = COCO(
        {"images": images, "annotations": truths, "categories": [{"id": 1, "name": "colony"}]}
    )
    evaluator = COCOeval_faster(truth, truth.loadRes(found), "bbox", print_function=lambda *_: None)
    evaluator.params.maxDets = [len(found)]
    evaluator.evaluate()
    evaluator.accumulate()
    return np.asarray(evaluator.eval["precision"][:, :, 0, 0, -1].mean(axis=1))
