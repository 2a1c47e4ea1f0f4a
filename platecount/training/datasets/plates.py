"""What every format is read into."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from platecount_common.arrays import Array

COLONY = "colony"
SPLITS = ("train", "val", "test")


@dataclass(frozen=True, eq=False)
class Labelled:
    photo: Path
    boxes: Array
    """(N, 4) left, top, right and bottom, as shares of the upright photo."""
    classes: Array = field(default_factory=lambda: np.empty(0, str))
    """(N,) class names. When none are given, every box is a "colony"."""
    species: str = ""
    """Set for a one-species plate with no boxes: then `boxes` is empty and says nothing."""

    def __post_init__(self) -> None:
        if not len(self.classes):
            object.__setattr__(self, "classes", np.full(len(self.boxes), COLONY))

    @property
    def names(self) -> set[str]:
        return {self.species} if self.species else set(self.classes.tolist())


@dataclass(frozen=True)
class Dataset:
    """No plate, and no copy of one, is in two splits."""

    names: tuple[str, ...]
    train: list[Labelled]
    val: list[Labelled]
    """Held out of `train` when the data has none. Empty when no plate can be spared."""
    test: list[Labelled]
    notes: tuple[str, ...] = ()
    """Sentences for the user, about what was left out, held out or assumed."""

    @property
    def photos(self) -> list[Path]:
        return [plate.photo for plate in self.train + self.val + self.test]
