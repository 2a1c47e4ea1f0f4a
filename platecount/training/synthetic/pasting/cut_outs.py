"""Chooses the colonies to cut out, and rejects the bad cuts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from more_itertools import roundrobin
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from platecount.training.datasets.scaled_plates import ScaledPlate
from platecount.training.synthetic.rng import Rng
from platecount_common.arrays import Array
from platecount_common.plate import boxes

CONTEXT_SCALE, CONTEXT_PIXELS = 1.4, 10
MOST_IN_CLUSTER = 12
CLEAR_OF_WALL = 0.88
LEAST_CONFIDENCE = 0.7
LEAST_FILL, MOST_SPILL, LEAST_SOLIDITY = 0.2, 0.1, 0.88
LEAST_CONTRAST = 3
MARKED_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class Cluster:
    """One colony, or several whose boxes touch, in a square with some agar around."""

    pixels: Array
    boxes: Array
    classes: Array
    plate: int

    @property
    def prompt(self) -> Array:
        return np.concatenate([self.boxes[:, :2].min(axis=0), self.boxes[:, 2:].max(axis=0)])


@dataclass(frozen=True, eq=False)
class CutOut:
    cluster: Cluster
    mask: Array
    agar: Array
    """The colour around it."""
    fault: str
    """Why it is rejected. Empty for a good one."""


def clusters(plates: Sequence[ScaledPlate]) -> Iterator[Cluster]:
    """From each plate in turn, so that any first part of them speaks for all."""
    return roundrobin(*(_clusters_of(plate, number) for number, plate in enumerate(plates)))


def _clusters_of(plate: ScaledPlate, number: int) -> Iterator[Cluster]:
    one, other, iou = boxes.overlaps(plate.boxes, plate.boxes)
    touching = coo_array((iou, (one, other)), shape=(len(plate.boxes),) * 2)
    groups, group = connected_components(touching, directed=False)
    for chosen in Rng(0).permutation(groups):
        box = plate.boxes[group == chosen]
        low, high = box[:, :2].min(axis=0), box[:, 2:].max(axis=0)
        side = round((high - low).max() * CONTEXT_SCALE + CONTEXT_PIXELS)
        left, top = np.round((low + high - side) / 2).astype(int).clip(0)
        pixels = plate.pixels[top : top + side, left : left + side]
        clear = plate.dish.relative_radius(boxes.centres(box)).max() < CLEAR_OF_WALL
        if clear and len(box) <= MOST_IN_CLUSTER and pixels.shape[:2] == (side, side):
            yield Cluster(pixels, box - [left, top] * 2, plate.classes[group == chosen], number)


def inspect(cluster: Cluster, mask: Array, confidence: float) -> CutOut:
    """`mask` and `confidence` are SAM's answer to the cluster's prompt."""
    labelled = np.zeros(mask.shape, bool)
    fills = []
    for left, top, right, bottom in np.round(cluster.boxes).astype(int).clip(0):
        labelled[top : bottom + 1, left : right + 1] = True
        fills.append(mask[top : bottom + 1, left : right + 1].mean())
    around = _widened(mask, 5) & ~_widened(mask, 2)
    if min(fills) < LEAST_FILL or not around.any():
        return CutOut(cluster, mask, np.zeros(3), "misses a colony")
    agar = np.median(cluster.pixels[around], axis=0)
    difference = np.abs(cluster.pixels - agar).max(axis=2)
    contrast = np.median(difference[mask])
    faults = {
        "doubtful": confidence < LEAST_CONFIDENCE,
        "spills over": (mask & ~labelled).sum() > MOST_SPILL * mask.sum(),
        "ragged": len(cluster.boxes) == 1 and _solidity(mask) < LEAST_SOLIDITY,
        "only agar": contrast < LEAST_CONTRAST,
        "on a mark": (difference[around] > max(contrast / 2, 12)).mean() > MARKED_SHARE,
    }
    return CutOut(cluster, mask, agar, next((name for name in faults if faults[name]), ""))


def _widened(mask: Array, pixels: int) -> Array:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * pixels + 1,) * 2)
    return cv2.dilate(mask.astype(np.uint8), disc).astype(bool)


def _solidity(mask: Array) -> float:
    hull = cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8)))
    return float(mask.sum() / cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), hull, 1).sum())
