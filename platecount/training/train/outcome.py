"""What a training run hands to its report."""

from dataclasses import dataclass

from platecount.training.datasets import Labelled


@dataclass(frozen=True)
class TrainingOutcome:
    held_out: list[Labelled]
    """As many plates as there is time left to report on."""
    notes: list[str]
