"""The report of a new model against the current one, on labelled plates."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from platecount.training.metrics import comparing, evaluation
from platecount.training.metrics.comparing import Compared
from platecount.training.reports import classes, error_pictures, page
from platecount.training.reports.statistics import (
    FEW_PLATES,
    LEAST_PLATES,
    Agreement,
    Difference,
    Ratio,
    difference,
)
from platecount_common.plate.results import UNKNOWN

COUNT_ERROR, MISSED, INVENTED = "Count error", "Missed colonies", "Invented colonies"
WRONG_CLASS, NO_CLASS = "Colonies given the wrong class", "Colonies called unknown"


class ModelResults:
    """One model on the plates. Every measure is one of error: less is better."""

    def __init__(
        self, name: str, version: str, plates: Sequence[Compared], numbers: Sequence[int]
    ) -> None:
        self.name, self.version, self.plates = name, version, plates
        self.scores = evaluation.score(plates)
        self.by_class = comparing.names_classes(plates)
        boxed = [plate for plate in plates if not plate.species]
        self.agreement = Agreement.of(
            [
                (plate.result.outlined_count, len(plate.truth), number)
                for plate, number in zip(plates, numbers, strict=True)
                if not plate.species
            ]
        )
        self.class_counts = classes.class_counts(boxed)
        self.confusion = classes.confusion(boxed, self.by_class)
        self.species = classes.confusion([one for one in plates if one.species], self.by_class)
        pairs = self.agreement
        self.measures = {
            COUNT_ERROR: pairs.error,
            MISSED: Ratio.of([len(one.missed) for one in boxed], pairs.references, pairs.plates),
            INVENTED: Ratio.of(
                [len(one.false_positives) for one in boxed], pairs.counts, pairs.plates
            ),
        }
        if self.by_class:
            found = [(plate.true_classes != "").sum() for plate in plates]
            unknown = [one.misclassified & (one.counted.label == UNKNOWN) for one in plates]
            wrong = [one.misclassified & (one.counted.label != UNKNOWN) for one in plates]
            self.measures[WRONG_CLASS] = Ratio.of([one.sum() for one in wrong], found, numbers)
            self.measures[NO_CLASS] = Ratio.of([one.sum() for one in unknown], found, numbers)


@dataclass(frozen=True)
class Measure:
    name: str
    new: Ratio | None
    current: Ratio | None
    change: Difference | None

    @property
    def verdict(self) -> str:
        if not self.change:
            return ""
        if self.change.is_clear:
            return "better" if self.change.value < 0 else "worse"
        if self.change.interval is None:
            return "too few plates"
        return "the same" if self.change.interval == (0, 0) else "no clear difference"


def write(
    new: ModelResults, current: ModelResults, plates: int, path: Path, notes: Sequence[str]
) -> str:
    """Returns the page's conclusion."""
    measures = []
    for name in new.measures | current.measures:
        one, other = new.measures.get(name), current.measures.get(name)
        if any(each and each.value is not None for each in (one, other)):
            measures.append(
                Measure(name, one, other, difference(one, other) if one and other else None)
            )
    before = dict(zip(new.plates, current.plates, strict=True))
    worst = [
        (
            plate,
            [
                (model.name, *error_pictures.draw(one, model.by_class, page.PICTURE_SIDE))
                for model, one in ((new, plate), (current, before[plate]))
            ],
        )
        for plate in error_pictures.worst(new.plates, page.WORST)
    ]
    conclusion = _conclusion(new, current, measures, plates)
    page.write(
        "comparison.html",
        path,
        new=new,
        current=current,
        pairs=before,
        plates=plates,
        measures=measures,
        worst=worst,
        conclusion=conclusion,
        notes=notes,
    )
    return conclusion


def _conclusion(
    new: ModelResults, current: ModelResults, measures: list[Measure], plates: int
) -> str:
    if not plates:
        return "No plate was held out, so nothing here says whether the new model is better."
    if plates < LEAST_PLATES:
        return (
            f"There are too few plates to tell: {plates} held out, and it takes at least "
            f"{LEAST_PLATES}. Label more plates before you rely on the new model."
        )
    better, worse = (
        " and on ".join(one.name.lower() for one in measures if one.verdict == verdict)
        for verdict in ("better", "worse")
    )
    verdicts = {measure.verdict for measure in measures} - {""}
    sentences = [
        f"The new model does {how} on {names}."
        for how, names in (("better", better), ("worse", worse))
        if names
    ]
    if verdicts == {"the same"}:
        sentences = ["The two models count these plates alike."]
    elif verdicts and not sentences and plates >= FEW_PLATES:
        sentences = [f"These {plates} plates show no clear difference between the two models."]
    elif verdicts and not sentences:
        sentences = [f"There are too few plates to tell the two models apart: {plates} held out."]
    if new.by_class and not current.by_class and new.scores.class_accuracy is not None:
        sentences.append(
            f"Only the new model knows these classes: it gives the right one to "
            f"{page.percent(new.scores.class_accuracy)} of the colonies that it finds."
        )
    if current.by_class and not new.by_class:
        sentences.append("The current model knows these classes, and the new one does not.")
    return " ".join(sentences) or "These plates have no labels that the models can be compared on."
