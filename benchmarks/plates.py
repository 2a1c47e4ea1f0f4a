"""The folder of real plates: its `plates.csv`, and the split of every set in two."""

import csv
from dataclasses import dataclass
from pathlib import Path

from platecount.training.datasets import Labelled, read_labels

STUDY = "study"
HALVES = (STUDY, "held out")


@dataclass(frozen=True)
class Plate:
    set: str
    split: str
    photo: Path
    truth: str
    """A number, ">0", "confluent" or nothing."""
    half: str

    @property
    def count(self) -> int | None:
        """Some `agar` label files list every box twice, and its listed counts follow them."""
        if self.set == "agar":
            return len(self.labelled().boxes)
        return int(self.truth) if self.truth.isdigit() else None

    def labelled(self) -> Labelled:
        labels = self.photo.parents[2] / "labels" / self.split / f"{self.photo.stem}.txt"
        return Labelled(self.photo, read_labels(labels))


def catalogue(root: Path) -> list[Plate]:
    """In name order a set's plates alternate between the halves, each with all its photos."""
    with (root / "plates.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    names = [
        Path(row["image"]).stem.removesuffix("_camera").removesuffix("_webcam") for row in rows
    ]
    plates = []
    for row, name in zip(rows, names, strict=True):
        order = sorted(
            {other for other, peer in zip(names, rows, strict=True) if peer["set"] == row["set"]}
        )
        plates.append(
            Plate(
                row["set"],
                row["split"],
                root / row["image"],
                row["count"],
                HALVES[order.index(name) % 2],
            )
        )
    return plates
