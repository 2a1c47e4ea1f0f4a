"""Decides when the teacher must look at a plate too, and joins its answer to the detector's."""

import numpy as np

from platecount_common.models.bundle import SecondOpinion
from platecount_common.plate import boxes
from platecount_common.plate.measurements import Candidates, Overview

SAME_OBJECT_IOU = 0.4


def in_doubt(on_dish: Candidates, overview: Overview, settings: SecondOpinion) -> bool:
    """Whether the count could move much, or the surveyor sees growth that the detector does not."""
    low, high = settings.doubtful_scores
    sure = on_dish.box[on_dish.score >= high]
    doubtful = ((on_dish.score > low) & (on_dish.score < high)).sum()
    grown = np.maximum(overview.growth, overview.confluent) > settings.growth_level * 255
    unexplained = (grown & ~overview.cells_under(sure)).mean()
    return bool(
        len(sure) < settings.fewest_sure
        or doubtful > settings.doubtful_share * len(sure)
        or unexplained > settings.unexplained_share
    )


def join_opinions(first: Candidates, second: Candidates, weight: float) -> Candidates:
    """A weighted mean of boxes and of scores, best first. What one did not see, it scores 0."""
    pairs = boxes.match(second.box, first.box, SAME_OBJECT_IOU)
    both = pairs >= 0
    box, scores = second.box.copy(), second.class_scores * weight
    scores[both] += (1 - weight) * first.class_scores[pairs[both]]
    box[both] += (1 - weight) * (first.box[pairs[both]] - box[both])
    alone = first[np.setdiff1d(np.arange(len(first)), pairs)]
    joined = Candidates.join(
        [Candidates(box, scores), Candidates(alone.box, (1 - weight) * alone.class_scores)]
    )
    return joined[np.argsort(-joined.score, kind="stable")]
