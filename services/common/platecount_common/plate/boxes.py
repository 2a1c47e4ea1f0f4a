"""Arithmetic on boxes, which are rows of left, top, right and bottom."""

import numpy as np

from platecount_common.arrays import Array


def centres(boxes: Array) -> Array:
    return np.asarray((boxes[:, :2] + boxes[:, 2:]) / 2)


def sizes(boxes: Array) -> Array:
    return np.asarray(boxes[:, 2:] - boxes[:, :2])


def widths(boxes: Array) -> Array:
    """Each box's longer side."""
    return np.asarray(sizes(boxes).max(axis=1))


def as_xywh(boxes: Array) -> Array:
    return np.hstack([boxes[:, :2], sizes(boxes)])


def corners(boxes: Array) -> Array:
    """Each box as a polygon."""
    return boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


def overlaps(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """Every pair that intersects: its index in `first`, its index in `second`, and their IoU.

    A sweep along x keeps this far from quadratic on a crowded plate.
    """
    order = np.argsort(second[:, 0], kind="stable")
    rightmost_so_far = np.maximum.accumulate(second[order, 2])
    starts = np.searchsorted(rightmost_so_far, first[:, 0], "right")
    runs = np.maximum(np.searchsorted(second[order, 0], first[:, 2]) - starts, 0)
    i = np.repeat(np.arange(len(first)), runs)
    j = order[np.arange(runs.sum()) + np.repeat(starts - (np.cumsum(runs) - runs), runs)]
    level = (first[i, 1] < second[j, 3]) & (second[j, 1] < first[i, 3])
    i, j = i[level], j[level]
    shared = np.minimum(first[i, 2:], second[j, 2:]) - np.maximum(first[i, :2], second[j, :2])
    common = shared.clip(0).prod(axis=1)
    union = sizes(first).prod(axis=1)[i] + sizes(second).prod(axis=1)[j] - common
    touching = common > 0
    return i[touching], j[touching], common[touching] / union[touching]


def match(found: Array, truth: Array, least_iou: float) -> Array:
    """For each found box, in order of precedence, the true box that it takes, or -1."""
    i, j, iou = overlaps(found, truth)
    matches, taken = np.full(len(found), -1), np.zeros(len(truth), bool)
    for pair in np.lexsort((-iou, i)):
        if iou[pair] >= least_iou and matches[i[pair]] < 0 and not taken[j[pair]]:
            matches[i[pair]], taken[j[pair]] = j[pair], True
    return matches
