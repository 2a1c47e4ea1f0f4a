"""Gives a new model the thresholds that suit its validation plates."""

from pathlib import Path

from platecount.training.datasets import Labelled
from platecount.training.metrics import tuning
from platecount_common.models.bundle import Bundle

ON_VALIDATION = "With no test split, the report is on the plates that chose the thresholds."


def tune_model(folder: Path, val: list[Labelled]) -> str:
    """Rewrites a model's settings, and says what was chosen."""
    if not val:
        return "With no validation plate, the thresholds were not searched."
    settings = tuning.tune(Bundle.load(folder), val)
    settings.write(folder)
    return (
        f"{len(val)} validation plates chose a score of {settings.thresholds.score}, a classifier "
        f"weight of {settings.thresholds.classifier_weight} and a duplicate IoU of "
        f"{settings.search.duplicate_iou}."
    )
