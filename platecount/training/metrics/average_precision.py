"""COCO's average precision, on plates with thousands of colonies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from platecount.training.metrics.comparing import MATCH_IOU, Compared
from platecount_common.arrays import Array
from platecount_common.plate import boxes

CHUNK = 64


def average_precision(plates: Sequence[Compared]) -> Array:
    """COCO's AP at each IoU from 0.5 to 0.95, as one class, with its cap of 100 boxes lifted."""
    truths: list[dict[str, Any]] = []
    found: list[dict[str, Any]] = []
    first_image = 0
    for plate in plates:
        ranked = plate.result.colonies[plate.result.colonies.reason != "outside_dish"]
        true_images, found_images = (first_image + one for one in _chunks(plate.truth, ranked.box))
        first_image += max(len(plate.truth), len(ranked)) // CHUNK + 1
        for image, box in zip(
            true_images.tolist(), boxes.as_xywh(plate.truth).tolist(), strict=True
        ):
            common = {"image_id": image, "category_id": 1, "bbox": box}
            truths.append(common | {"id": len(truths) + 1, "area": box[2] * box[3], "iscrowd": 0})
        for image, box, confidence in zip(
            found_images.tolist(),
            boxes.as_xywh(ranked.box).tolist(),
            ranked.score.tolist(),
            strict=True,
        ):
            found.append({"image_id": image, "category_id": 1, "bbox": box, "score": confidence})
    if not found:
        return np.zeros(1)
    images = [{"id": image} for image in range(first_image)]
    truth = COCO(
        {"images": images, "annotations": truths, "categories": [{"id": 1, "name": "colony"}]}
    )
    evaluator = COCOeval_faster(truth, truth.loadRes(found), "bbox", print_function=lambda *_: None)
    evaluator.params.maxDets = [len(found)]
    evaluator.params.areaRng, evaluator.params.areaRngLbl = [[0, 1e10]], ["all"]
    evaluator.evaluate()
    evaluator.accumulate()
    return np.asarray(evaluator.eval["precision"][:, :, 0, 0, -1].mean(axis=1))


def _chunks(truth: Array, found: Array) -> tuple[Array, Array]:
    """Splits a plate's boxes into chunks, parting no two that could match, directly or in a chain.

    COCO's evaluator keeps the IoU of every pair in an image: 72 MB for 3,000 colonies.
    """
    i, j, iou = boxes.overlaps(found, truth)
    close = iou >= MATCH_IOU - 1e-3
    i, j = i[close], j[close]
    of_truth, of_found = np.arange(len(truth)), np.arange(len(found))
    of_found[i] = len(truth)
    while (of_found[i] != of_truth[j]).any():
        np.minimum.at(of_found, i, of_truth[j])
        np.minimum.at(of_truth, j, of_found[i])
    return of_truth // CHUNK, of_found // CHUNK
