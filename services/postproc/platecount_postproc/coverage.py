"""Reads the surveyor's maps as shares of the agar."""

from dataclasses import dataclass

import numpy as np

from platecount_common.arrays import Array
from platecount_common.models.bundle import Settings
from platecount_common.plate.measurements import Detection, Overview
from platecount_postproc.regions import Polygons, agar_points, in_any

SAMPLES = 96


@dataclass(frozen=True)
class Coverage:
    growth: float
    confluent: float
    glare: float
    unexplained: float
    """Growth that lies outside every box."""
    cut_off: float
    """Agar that lies outside the photo."""


def coverage(
    detection: Detection, explained: Array, settings: Settings, excluded: Polygons
) -> Coverage:
    overview, level = detection.overview, settings.triage.map_level * 255
    points = agar_points(overview.dish, settings.thresholds.agar_radius, SAMPLES)
    wanted = ~in_any(points, excluded)
    points = points[wanted] if wanted.any() else points
    shown = ((points >= 0) & (points < [detection.width, detection.height])).all(axis=1)
    columns, rows = _cells(points[shown], overview).astype(int).clip(0, len(overview.growth) - 1).T

    def share(cells: Array) -> float:
        return float(cells[rows, columns].sum() / len(points))

    return Coverage(
        growth=share(overview.growth / 255),
        confluent=share(overview.confluent > level),
        glare=share(overview.glare > level),
        unexplained=share((overview.growth > level) & ~_boxed_cells(explained, overview)),
        cut_off=float(1 - shown.mean()),
    )


def _cells(points: Array, overview: Overview) -> Array:
    low, high = overview.map_box[:2], overview.map_box[2:]
    return np.asarray((points - low) / (high - low) * len(overview.growth))


def _boxed_cells(box: Array, overview: Overview) -> Array:
    """The map's cells that any box touches, painted all at once through a summed-area table."""
    side = len(overview.growth)
    left, top = np.floor(_cells(box[:, :2], overview) - 0.5).astype(int).clip(0, side).T
    right, bottom = np.ceil(_cells(box[:, 2:], overview) + 0.5).astype(int).clip(0, side).T
    corners = np.zeros((side + 1, side + 1), int)
    for rows, columns, sign in (
        (top, left, 1),
        (top, right, -1),
        (bottom, left, -1),
        (bottom, right, 1),
    ):
        np.add.at(corners, (rows, columns), sign)
    return corners.cumsum(axis=0).cumsum(axis=1)[:side, :side] > 0
