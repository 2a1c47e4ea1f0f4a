"""Sorts colonies into a laboratory's colour classes, by its example colonies."""

from collections.abc import Sequence

import numpy as np

from platecount.core.arrays import Array
from platecount.core.methods import OTHER
from platecount.core.options import ColourClass
from platecount_postproc.colour_names import to_lab
from platecount_postproc.lookalikes import LIGHTNESS_WEIGHT

FARTHEST = 28.0
"""A colony farther than this from every example, in Lab, belongs to no class."""
CLOSE_CALL = 5.0


def colour_classes(colour: Array, classes: Sequence[ColourClass]) -> tuple[Array, Array]:
    """Each colony's class, and whether another was nearly as close."""
    lab = to_lab(colour)[:, None]
    distances = [
        np.linalg.norm(
            (lab - to_lab(np.reshape(each.examples, (-1, 3)))) * [LIGHTNESS_WEIGHT, 1, 1], axis=2
        ).min(axis=1)
        for each in classes
    ]
    table = np.column_stack([*distances, np.full(len(colour), FARTHEST)])
    ranked = np.sort(table, axis=1)
    names = np.array([*(each.name for each in classes), OTHER])
    return names[table.argmin(axis=1)], ranked[:, 1] - ranked[:, 0] < CLOSE_CALL
