"""A person's corrections to a count: a list of edits over the measurements, which never change."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

from platecount_common.errors import BadInputError
from platecount_common.plate.dish import ROUND, SQUARE, Dish
from platecount_common.plate.options import check_polygon
from platecount_common.reasons import Reason

MOST_EDITS, MOST_CIRCLES, MOST_EXCLUSIONS = 5000, 10_000, 20
FARTHEST = 1e6


@dataclass(frozen=True)
class Circle:
    x: float
    y: float
    radius: float


@dataclass(frozen=True)
class Edit:
    kind: str
    colony_ids: tuple[int, ...] = ()
    circles: tuple[Circle, ...] = ()
    label: str = ""
    dish: Dish | None = None
    polygon: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        needs = {
            "add": (self.circles, "circles"),
            "remove": (self.colony_ids, "colony_ids"),
            "keep": (self.colony_ids, "colony_ids"),
            "relabel": (self.colony_ids and self.label, "colony_ids and a label"),
            "sort": (
                self.colony_ids and 0 < len(self.label) <= 60 and self.label.isprintable(),
                "colony_ids and a label of up to 60 characters",
            ),
            "split": (
                len(self.colony_ids) == 1 and len(self.circles) > 1,
                "one colony id and two or more circles",
            ),
            "move_dish": (
                self.dish and is_drawable(self.dish),
                "a round or square dish, with major at least minor",
            ),
            "exclude": (self.polygon, "a polygon"),
        }
        if self.kind not in needs:
            raise BadInputError(
                f"{self.kind[:40]!r} is not an edit: choose from {', '.join(needs)}",
                Reason.EDIT_INVALID,
            )
        if not needs[self.kind][0]:
            raise BadInputError(
                f"the edit {self.kind} needs {needs[self.kind][1]}", Reason.EDIT_INVALID
            )
        if not all(
            0 < circle.radius < FARTHEST and math.isfinite(circle.x + circle.y)
            for circle in self.circles
        ):
            raise BadInputError(
                "a circle needs a position and a radius above 0", Reason.EDIT_INVALID
            )
        check_polygon(self.polygon)


def is_drawable(dish: Dish) -> bool:
    return (
        dish.shape in (ROUND, SQUARE)
        and all(abs(v) < FARTHEST for v in astuple(dish)[1:])
        and 8 <= dish.minor <= dish.major
    )


def check_edits(edits: Sequence[Edit]) -> None:
    amounts = {
        "edits": (len(edits), MOST_EDITS),
        "added colonies": (sum(len(edit.circles) for edit in edits), MOST_CIRCLES),
        "excluded regions": (sum(edit.kind == "exclude" for edit in edits), MOST_EXCLUSIONS),
    }
    for name, (amount, most) in amounts.items():
        if amount > most:
            raise BadInputError(f"a review holds at most {most:,} {name}", Reason.TOO_MANY_ITEMS)


def moved_dish(edits: Sequence[Edit]) -> Dish | None:
    return next((edit.dish for edit in reversed(edits) if edit.kind == "move_dish"), None)
