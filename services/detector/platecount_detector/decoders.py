"""Turns a detector's raw head into candidates. Nothing after this knows the detector's family."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from platecount_common.arrays import Array
from platecount_common.models.bundle import SearchSettings
from platecount_common.models.inference import Runtime
from platecount_common.plate.measurements import REGIONS, Candidates
from platecount_detector.tiling import Model

CENTRE_STRIDE, REGION_STRIDE = 4, 16
LEAST_REGION_SCORE = 0.2


def padded_side(side: int, settings: SearchSettings) -> int:
    """Tiles are padded to a few squares: runtimes compile for each shape, and batch equal ones."""
    return -(-side // settings.size_step) * settings.size_step


def network(name: str, runtime: Runtime, settings: SearchSettings) -> Model:
    return partial(_run, name, runtime, settings)


def _run(name: str, runtime: Runtime, settings: SearchSettings, tiles: Array) -> list[Candidates]:
    height, width = tiles.shape[1:3]
    side = padded_side(max(height, width), settings)
    if (height, width) != (side, side):
        margins = 0, side - height, 0, side - width
        tiles = np.stack([cv2.copyMakeBorder(one, *margins, cv2.BORDER_REPLICATE) for one in tiles])
    found = []
    for head in runtime.run(name, tiles)["head"]:
        rows = DECODERS[settings.decoder](head, settings.candidate_score)
        rows = rows[(rows[:, 2:4] > 1).all(axis=1) & (rows[:, :2] < (width, height)).all(axis=1)]
        centre, half = rows[:, :2], rows[:, 2:4] / 2
        found.append(Candidates(np.hstack([centre - half, centre + half]), rows[:, 4:]))
    return found


def _yolo(head: Array, least_score: float) -> Array:
    return np.asarray(head[:, head[4:].max(axis=0) >= least_score].T)


def _centres(head: Array, least_score: float) -> Array:
    """The cells of its region maps become squares of classes of their own, after the colonies'.

    So they pass through tiling and scaling as colonies do, until `split_regions`.
    """
    colonies = np.pad(_yolo(head[:5], least_score), ((0, 0), (0, len(REGIONS))))
    side, step = round(head.shape[1] ** 0.5), REGION_STRIDE // CENTRE_STRIDE
    maps = head[5:].reshape(-1, side, side)[:, ::step, ::step]
    rows, columns = np.nonzero(maps.max(axis=0) >= LEAST_REGION_SCORE)
    cells = np.zeros((len(rows), colonies.shape[1]), np.float32)
    cells[:, :2] = (np.column_stack([columns, rows]) + 0.5) * REGION_STRIDE
    cells[:, 2:4], cells[:, 5:] = REGION_STRIDE, maps[:, rows, columns].T
    return np.vstack([colonies, cells])


DECODERS: dict[str, Callable[[Array, float], Array]] = {"yolo": _yolo, "centres": _centres}


def split_regions(
    found: Candidates, settings: SearchSettings
) -> tuple[Candidates, Candidates | None]:
    """The colonies, and the cells of `REGIONS` if this family maps them."""
    if settings.decoder == "yolo":
        return found, None
    is_colony = found.class_scores[:, 0] > 0
    colonies = Candidates(found.box, found.class_scores[:, :1])[is_colony]
    return colonies, Candidates(found.box, found.class_scores[:, 1:])[~is_colony]
