"""People's counts of plates, from a table with a row for each count or a column for each person."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from platecount.training.datasets import files
from platecount.training.datasets.pairing import pair
from platecount_common.cfu import quantities
from platecount_common.errors import BadInputError
from platecount_common.reasons import Reason
from platecount_common.tables import sheets

MAX_PEOPLE = 100
ROLES = ("person", "counter", "analyst", "technician", "operator", "observer", "reader")
PHOTO = {"photo": ("plate", "plate id", "image", "image name", "file", "file name", "photo name")}
COLUMNS = PHOTO | {"person": (*ROLES, "counted by"), "count": ("colonies", "colony count", "cfu")}
A_PERSON = re.compile(rf"({'|'.join(ROLES)}|count)[\W_]*(\d+|[a-z]|(?<=[\W_])\w+)", re.IGNORECASE)
NOT_A_PERSON = re.compile(
    r"\b(dilution|volume|ml|sample|batch|lot|id|no|nr|number|row|index|unnamed|replicate|date|day"
    r"|time|hours|temp|temperature|mean|median|average|avg|sd|cv|min|max|total|sum|model)\b|^#$"
)
NO_COUNT = ("", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none", "missing")


@dataclass(frozen=True)
class HandCounted:
    name: str
    photos: tuple[Path, ...]
    counts: dict[str, int | None]
    """By person. None where they could not count it, as with TNTC."""

    @property
    def numbers(self) -> dict[str, int]:
        return {person: count for person, count in self.counts.items() if count is not None}

    @property
    def reference(self) -> float | None:
        """The median, unless half of the people or more could not count the plate."""
        numbers = self.numbers
        return median(numbers.values()) if 2 * len(numbers) > len(self.counts) else None


@dataclass(frozen=True)
class HandCounts:
    plates: list[HandCounted]
    people: tuple[str, ...]
    notes: tuple[str, ...]


def read_counts(content: bytes, folder: Path, people: Sequence[str] = ()) -> HandCounts:
    """Pairs each row with its photos in the folder. `people` chooses whose counts are used."""
    rows, notes = sheets.read_table(content, COLUMNS, ["photo"]), []
    unused = list(dict.fromkeys(heading for row in rows for heading in row.others))
    if any(row["count"] for row in rows) and (not people or any(row["person"] for row in rows)):
        entries = list(_long(rows, people))
    else:
        chosen = list(people) or _peoples_columns(rows, unused)
        entries = list(_wide(content, chosen))
        used = {person.casefold() for person in chosen}
        unused = [heading for heading in unused if heading.casefold() not in used]
    if unused:
        notes.append(f"These columns are not taken for people's counts: {', '.join(unused)}.")
    counts, everyone = _by_plate(entries)
    if absent := [name for name in people if name.casefold() not in everyone]:
        raise BadInputError(f"the table has no counts by {absent[0]}", Reason.HAND_COUNTS_INVALID)
    if not counts:
        raise BadInputError(
            "the table has no counts: give it the columns photo, person and count",
            Reason.HAND_COUNTS_INVALID,
        )
    found = files.walk(folder)[0]
    photos = pair(list(counts), found, folder)
    if spare := sorted(set(found).difference(*photos.values())):
        notes.append(
            f"Photos with no count are left out ({len(spare):,}), such as {spare[0].name}."
        )
    plates = [HandCounted(name, tuple(photos[name]), counts[name]) for name in counts]
    return HandCounts(plates, tuple(everyone.values()), tuple(notes))


Entry = tuple[sheets.Row, str, str]
"""A row, a person, and the column that holds their count."""


def _long(rows: list[sheets.Row], people: Sequence[str]) -> Iterator[Entry]:
    named = any(row["person"] for row in rows)
    wanted = {name.casefold() for name in people}
    for row in rows:
        if named and row["count"] and not row["person"]:
            raise BadInputError(
                f"line {row.line} does not say who counted", Reason.HAND_COUNTS_INVALID
            )
        if not wanted or row["person"].casefold() in wanted:
            yield row, row["person"] or "the analyst", "count"


def _wide(content: bytes, people: list[str]) -> Iterator[Entry]:
    # Read again under the people's names, which refuses a name that heads two columns.
    for row in sheets.read_table(content, dict.fromkeys(people, ()) | PHOTO, ["photo", *people]):
        yield from ((row, person, person) for person in people)


def _peoples_columns(rows: list[sheets.Row], headings: list[str]) -> list[str]:
    """Those headed like `analyst 2`, or failing that those that hold mostly counts."""
    counted = [
        heading
        for heading in headings
        if not NOT_A_PERSON.search(heading.casefold().replace("_", " "))
        and _mostly_counts([row.others[heading] for row in rows if heading in row.others])
    ]
    return [heading for heading in counted if A_PERSON.fullmatch(heading)] or counted


def _mostly_counts(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.casefold() not in NO_COUNT]
    counts = 0
    for cell in filled:
        with suppress(BadInputError):
            quantities.read_count(cell)
            counts += 1
    return 2 * counts >= len(filled)


def _by_plate(entries: list[Entry]) -> tuple[dict[str, dict[str, int | None]], dict[str, str]]:
    counts: dict[str, dict[str, int | None]] = defaultdict(dict)
    plates: dict[str, str] = {}
    people: dict[str, str] = {}
    for row, name, column in entries:
        if row[column].casefold() in NO_COUNT:
            continue
        if not row["photo"]:
            raise BadInputError(
                f"line {row.line} has a count but names no photo", Reason.HAND_COUNTS_INVALID
            )
        plate = plates.setdefault(row["photo"].casefold(), row["photo"])
        person = people.setdefault(name.casefold(), name)
        if len(people) > MAX_PEOPLE:
            raise BadInputError(
                f"the table is over the limit of {MAX_PEOPLE} people", Reason.HAND_COUNTS_INVALID
            )
        if person in counts[plate]:
            raise BadInputError(
                f"line {row.line}: {person} has already counted {plate}", Reason.HAND_COUNTS_INVALID
            )
        number, condition = row.read(column, quantities.read_count)
        counts[plate][person] = None if condition else number
    return counts, people
