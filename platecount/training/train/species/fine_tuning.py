"""Trains a model on a laboratory's species, from its plates to a model folder."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from more_itertools import roundrobin

from platecount.training.datasets import Dataset, Labelled
from platecount.training.train.export import load_weights
from platecount.training.train.networks.classifier import Classifier
from platecount.training.train.outcome import TrainingOutcome
from platecount.training.train.species.export import export_species
from platecount.training.train.species.fitting import fit
from platecount.training.train.species.head import SpeciesClassifier
from platecount.training.train.species.patches import LabelledPatches, labelled_patches
from platecount.training.train.workspace import model_in_progress
from platecount_common.errors import BadInputError
from platecount_common.models.bundle import Bundle
from platecount_common.models.inference.local import LocalRuntime
from platecount_common.plate.results import UNKNOWN
from platecount_common.reasons import Reason

FEWEST_A_SPECIES, MOST_A_PLATE, MOST_COLONIES = 10, 300, 60_000
READING_SHARE, REPORT_SHARE = 0.5, 0.3
"""Of the time."""
REPORT_COST = 3
"""The report's time for a plate, as a multiple of the time to read one."""
DEPENDABLE_ACCURACY = 0.9


def train_species(
    data: Dataset, start: Bundle, out: Path, grey: bool, minutes: float
) -> TrainingOutcome:
    # The head validates itself on plates held out in turn, so only the report needs unseen ones.
    plates, held_out = (data.train + data.val, data.test) if data.test else (data.train, data.val)
    plates = _interleaved([plate for plate in plates if _species(plate)])
    names = sorted(set().union(*map(_species, plates)))
    if len(names) < 2:
        raise BadInputError(
            f"learning species needs two classes or more, and the training plates have "
            f"{', '.join(names) or 'none'}",
            Reason.TOO_FEW_SPECIES,
        )
    network = Classifier()
    load_weights("classifier", network, start.folder)
    with model_in_progress(start.folder, out) as draft:
        began = time.monotonic()
        read = list(_read(plates, start, began + READING_SHARE * 60 * minutes))
        seconds_a_plate = (time.monotonic() - began) / len(read)
        patches, notes = _without_rare_species(LabelledPatches.join(read), names)
        fitted = fit(network, patches, grey)
        export_species(SpeciesClassifier(network, fitted.head, grey), start, draft)
        classes = (*np.unique(patches.name).tolist(), UNKNOWN)
        start.settings.model_copy(update={"classes": classes}).write(draft)

    affordable = int(REPORT_SHARE * 60 * minutes / (REPORT_COST * seconds_a_plate))
    reported = _interleaved(held_out)[: max(affordable, len(names))]
    for used, given, what in ((read, plates, "training"), (reported, held_out, "held-out")):
        if len(used) < len(given):
            notes.append(
                f"To keep within limits, {len(used)} of {len(given)} {what} plates were used."
            )
    return TrainingOutcome(
        reported, [*data.notes, *_summary(patches, fitted.accuracy, grey), *notes]
    )


def _species(plate: Labelled) -> set[str]:
    """An exported plate may hold colonies that nobody labelled."""
    return {name for name in plate.names if name.casefold() != UNKNOWN}


def _interleaved(plates: Sequence[Labelled]) -> list[Labelled]:
    """A plate of each kind, then another of each, so that stopping early loses no species."""
    kinds = defaultdict(list)
    for plate in plates:
        kinds[frozenset(plate.names)].append(plate)
    return list(roundrobin(*kinds.values()))


def _read(plates: Sequence[Labelled], start: Bundle, deadline: float) -> Iterator[LabelledPatches]:
    runtime, generator = LocalRuntime(start.onnx), np.random.default_rng(0)
    seen: Counter[str] = Counter()
    for number, plate in enumerate(plates):
        spent = time.monotonic() > deadline or seen.total() > MOST_COLONIES
        if spent and all(seen[name] >= FEWEST_A_SPECIES for name in _species(plate)):
            continue
        patches = labelled_patches(plate, number, start, runtime)
        rows = [
            generator.permutation(np.flatnonzero(patches.name == name))[:MOST_A_PLATE]
            for name in sorted(_species(plate))
        ]
        patches = patches[np.concatenate(rows)]
        seen.update(patches.name.tolist())
        yield patches


def _without_rare_species(
    patches: LabelledPatches, names: Sequence[str]
) -> tuple[LabelledPatches, list[str]]:
    counts = Counter(patches.name.tolist())
    scarce = [name for name in names if counts[name] < FEWEST_A_SPECIES]
    problem = f"fewer than {FEWEST_A_SPECIES} colonies of " + ", ".join(
        f"{name} ({counts[name]})" for name in scarce
    )
    if len(names) - len(scarce) < 2:
        raise BadInputError(
            f"learning species needs two classes or more, and there are {problem}",
            Reason.TOO_FEW_SPECIES,
        )
    notes = [f"Not learnt, as there are {problem}."] if scarce else []
    return patches[~np.isin(patches.name, scarce)], notes


def _summary(patches: LabelledPatches, accuracy: float, grey: bool) -> Iterator[str]:
    counts = sorted(Counter(patches.name.tolist()).items())
    yield (
        f"Learnt in {'grey' if grey else 'colour'} from {len(np.unique(patches.plate))} plates: "
        f"{', '.join(f'{name} ({count} colonies)' for name, count in counts)}."
    )
    yield f"Held out of training in turn, {accuracy:.0%} of them were given the right species."
    if alone := patches.on_one_plate():
        yield (
            f"There is only one plate of {', '.join(alone)}, so that figure and the probabilities "
            "flatter: the model may know the plate and not the species. Add more plates."
        )
    if accuracy < DEPENDABLE_ACCURACY:
        yield (
            "These photos do not tell the species apart dependably. Expect many colonies to be "
            '"unknown" and most plates to be flagged.'
        )
