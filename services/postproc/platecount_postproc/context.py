"""Lets a plate's sure colonies speak for the weaker candidates that look like them.

A faint spot among two hundred like it is a colony. The same spot on a clean plate stays a doubt.
"""

import numpy as np

from platecount_common.arrays import Array
from platecount_common.models.bundle import ContextSettings
from platecount_common.plate import boxes
from platecount_common.plate.measurements import Appearance

MOST_COMPARED = 200
"""Of the sure colonies. More would take longer and say the same."""
CONTRAST_FLOOR = 4.0
"""In levels. Below it, the hue of a colony's contrast is noise."""


def rescored(
    score: Array, box: Array, appearance: Appearance, on_dish: Array, settings: ContextSettings
) -> Array:
    """Scores rise, as log odds, with the number of sure colonies of the same size and colour."""
    sure = np.flatnonzero(on_dish & (score >= settings.sure_score))
    weaker = np.flatnonzero(on_dish & (score < settings.sure_score))
    if not len(sure) or not len(weaker):
        return score
    looks = _looks(box, appearance) / settings.likeness
    compared = sure[:: -(-len(sure) // MOST_COMPARED)]
    distances = np.square(looks[weaker, None] - looks[compared]).sum(axis=2)
    alike = np.exp(-distances / 2).sum(axis=1) * len(sure) / len(compared)
    support = alike / (alike + settings.half_support)
    # A second box on a sure colony looks just like it, and is no more likely for that.
    doubled, _, iou = boxes.overlaps(box[weaker], box[sure])
    support[doubled[iou > settings.overlap_iou]] = 0
    odds = score[weaker] / (1 - score[weaker]) * np.exp(settings.gain * support)
    raised = score.copy()
    # They stay below the sure ones, so that the best colonies still come first.
    raised[weaker] = np.minimum(odds / (1 + odds), settings.sure_score)
    return raised


def _looks(box: Array, appearance: Appearance) -> Array:
    """Size, and the direction and strength of the contrast with the agar, on comparable scales."""
    contrast = appearance.colour.astype(np.float32) - appearance.background
    strength = np.linalg.norm(contrast, axis=1, keepdims=True) + CONTRAST_FLOOR
    size = np.log(boxes.sizes(box).mean(axis=1, keepdims=True))
    return np.hstack([size, contrast / strength, np.log(strength) / 2])
