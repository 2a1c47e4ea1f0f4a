"""The report of a model against people's counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median, stdev

from platecount.training.datasets.counts import HandCounted, HandCounts
from platecount.training.reports import page
from platecount.training.reports.statistics import (
    FEW_PLATES,
    LEAST_PLATES,
    Agreement,
    Difference,
    difference,
)
from platecount_common.imaging import overlay, photo_files
from platecount_common.plate.results import PlateResult


@dataclass(frozen=True, eq=False)
class CountedPhoto:
    """An overgrown plate is scored by its outlines: its bound could agree by chance."""

    plate: HandCounted
    number: int
    """The same for every photo of a plate."""
    photo: Path
    result: PlateResult

    @property
    def error(self) -> float | None:
        reference = self.plate.reference
        return (
            None
            if reference is None
            else (self.result.outlined_count - reference) / max(reference, 1)
        )


class Validation:
    def __init__(
        self, counts: HandCounts, results: Mapping[Path, PlateResult], numbers: Mapping[Path, int]
    ) -> None:
        self.counts = counts
        self.lines = [
            CountedPhoto(plate, min(numbers[one] for one in plate.photos), photo, results[photo])
            for plate in counts.plates
            for photo in plate.photos
        ]
        self.counted = [line for line in self.lines if line.plate.reference is not None]
        self.plates = len({line.number for line in self.counted})
        self.model = _against_people(self.counted)
        self.unflagged = _against_people(
            [one for one in self.counted if not one.result.needs_review]
        )
        # Against a median that included their own count, people would look better than they are.
        by_person: dict[str, list[tuple[float, float, int]]] = {name: [] for name in counts.people}
        model_alike, spreads = [], []
        for line in self.counted:
            if len(theirs := line.plate.numbers) < 2:
                continue
            first_photo = line.photo == line.plate.photos[0]
            for person, count in theirs.items():
                others = median(number for name, number in theirs.items() if name != person)
                if first_photo:
                    by_person[person].append((count, others, line.number))
                model_alike.append((line.result.outlined_count, others, line.number))
            if first_photo and any(theirs.values()):
                spreads.append(stdev(theirs.values()) / mean(theirs.values()))
        self.by_person = {name: Agreement.of(rows) for name, rows in by_person.items() if rows}
        self.people = Agreement.of([row for rows in by_person.values() for row in rows])
        self.variation = mean(spreads) if spreads else None
        """The coefficient of variation between people, averaged over plates."""
        self.gap: Difference | None = difference(Agreement.of(model_alike).error, self.people.error)

    @property
    def conclusion(self) -> str:
        error, people = self.model.error.value, self.people.error.value
        sentences = []
        if error is not None:
            sentences.append(
                f"The model's counts differ from people's by {page.percent(error)} on average."
            )
        if people is not None:
            sentences.append(f"A person's differ from the others' by {page.percent(people)}.")
        if self.model.error.interval is None:
            sentences.append(
                f"There are too few plates to tell how well it counts: it takes at least "
                f"{LEAST_PLATES} with colonies."
            )
        elif not self.gap:
            sentences.append(
                "No plate was counted twice, so the variation between people is unknown."
            )
        elif self.gap.is_clear:
            how = "less well" if self.gap.value > 0 else "better"
            sentences.append(f"The model agrees with people {how} than they agree with each other.")
        elif self.gap.plates < FEW_PLATES:
            sentences.append(
                "There are too few plates to tell whether it does as well as a person."
            )
        else:
            sentences.append("These plates show no clear difference between it and a person.")
        faults = {
            "Growth counted as zero": self.model.false_zeros[0],
            "Colonies counted on a bare plate": self.model.false_growth[0],
            "Uncountable to people, yet not flagged": sum(
                line.plate.reference is None and not line.result.needs_review for line in self.lines
            ),
        }
        sentences += [
            f"{fault}: {number} of the photos." for fault, number in faults.items() if number
        ]
        return " ".join(sentences)


def _against_people(lines: list[CountedPhoto]) -> Agreement:
    return Agreement.of(
        [(one.result.outlined_count, one.plate.reference or 0, one.number) for one in lines]
    )


def write(validation: Validation, table: Path, table_sha256: str, path: Path) -> None:
    ranked = sorted(validation.counted, key=lambda line: -abs(line.error or 0))
    worst = [
        (line, overlay.outlined(photo_files.read_file(line.photo), line.result, page.PICTURE_SIDE))
        for line in ranked[: page.WORST]
        if line.error
    ]
    page.write(
        "validation.html",
        path,
        it=validation,
        table=table.name,
        table_sha256=table_sha256,
        worst=worst,
        plates=validation.plates,
        conclusion=validation.conclusion,
        notes=validation.counts.notes,
    )
