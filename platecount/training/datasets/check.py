"""What a data set holds, and what is wrong with it."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from platecount.training.datasets import splitting
from platecount.training.datasets.findings import NOTE, Fault, Finding
from platecount.training.datasets.plates import SPLITS, Labelled
from platecount.training.datasets.reading import take_inventory

RARE_RATIO = 10


@dataclass(frozen=True)
class Share:
    """Of a split, or of one class in it."""

    photos: int
    colonies: int


@dataclass(frozen=True)
class Check:
    root: Path
    format: str
    splits: dict[str, Share]
    """As training would use them."""
    classes: dict[str, dict[str, Share]]
    findings: list[Finding]
    notes: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return all(finding.fault.level == NOTE for finding in self.findings)


def check(data: Path) -> Check:
    inventory = take_inventory(data)
    dataset = splitting.split(inventory)
    plates = dict(zip(SPLITS, (dataset.train, dataset.val, dataset.test), strict=True))
    shares = {split: _by_class(plates[split]) for split in SPLITS}
    classes = {
        name: {split: shares[split].get(name, Share(0, 0)) for split in SPLITS}
        for name in dataset.names
    }
    most = max((share.colonies or share.photos for share in shares["train"].values()), default=0)
    for name, found in classes.items():
        if len(classes) > 1 and (remark := _imbalance(found, most)):
            inventory.report(Fault.RARE, inventory.root, f"{name} {remark}")
    splits = {
        split: Share(len(plates[split]), sum(len(plate.boxes) for plate in plates[split]))
        for split in SPLITS
    }
    return Check(
        inventory.root, inventory.format, splits, classes, inventory.findings, dataset.notes
    )


def _by_class(plates: list[Labelled]) -> dict[str, Share]:
    photos = Counter(name for plate in plates for name in plate.names)
    colonies = Counter(name for plate in plates for name in plate.classes.tolist())
    return {name: Share(number, colonies[name]) for name, number in photos.items()}


def _imbalance(found: dict[str, Share], most: int) -> str:
    train = found["train"]
    if not train.photos:
        return "is on no training plate, so it cannot be learned"
    if (train.colonies or train.photos) * RARE_RATIO < most:
        return f"has under 1/{RARE_RATIO} as many training examples as the commonest class"
    if not found["val"].photos + found["test"].photos:
        return "is on no held-out plate, so it cannot be scored"
    return ""
