"""A dilution series going into the CFU calculation, and the results coming out."""

import math
from dataclasses import dataclass

from platecount_common.cfu.quantities import MOST_COLONIES
from platecount_common.errors import BadInputError
from platecount_common.plate.results import Tally
from platecount_common.reasons import Reason

UNITS = {
    "g": "CFU/g", "ml": "CFU/mL", "100ml": "CFU/100 mL", "cm2": "CFU/cm²", "swab": "CFU/swab",
    "plate": "CFU/plate", "glove": "CFU/glove", "air": "CFU/m³", "exposure": "CFU/4 h",
}  # fmt: skip
NEEDED = {"cm2": "area_cm2", "air": "air_litres", "exposure": "exposure_minutes"}
CONDITIONS = ("", "too_numerous", "spreader", "accident", "missing", "undecided")
MOST_HOLES = 5000
LARGEST_AMOUNT = 1e6


def check_amount(name: str, value: float) -> None:
    if not 1 / LARGEST_AMOUNT <= value <= LARGEST_AMOUNT:
        raise BadInputError(
            f"{name} must be above 0 and at most {LARGEST_AMOUNT:,.0f}, not {value:g}",
            Reason.AMOUNT_INVALID,
        )


@dataclass(frozen=True)
class Basis:
    """What the result is expressed per. An empty kind takes the method's."""

    kind: str = ""
    area_cm2: float = 0
    suspension_ml: float = 0
    """The liquid that a swab or a sponge was shaken into."""
    air_litres: float = 0
    sampler_holes: int = 0
    exposure_minutes: float = 0

    def __post_init__(self) -> None:
        kind = (
            "".join(self.kind.casefold().replace("²", "2").split())
            .removeprefix("cfu/")
            .removeprefix("per")
        )
        object.__setattr__(self, "kind", kind)
        if kind and kind not in UNITS:
            raise BadInputError(
                f"{kind[:40]!r} is not a basis: choose from {', '.join(UNITS)}",
                Reason.BASIS_INVALID,
            )
        uses = {
            **{name: (kind,) for kind, name in NEEDED.items()},
            "suspension_ml": ("swab", "cm2"),
            "sampler_holes": ("air",),
        }
        for name, kinds in uses.items():
            if getattr(self, name) and kind not in kinds:
                raise BadInputError(
                    f"{name} needs the basis {' or '.join(kinds)}", Reason.BASIS_INVALID
                )
            if getattr(self, name) or NEEDED.get(kind) == name:
                check_amount(name, getattr(self, name))
        if self.sampler_holes > MOST_HOLES:
            raise BadInputError(
                f"a sampler has at most {MOST_HOLES} holes, not {self.sampler_holes}",
                Reason.BASIS_INVALID,
            )


@dataclass(frozen=True)
class Confirmation:
    tested: int
    confirmed: int
    class_name: str = ""
    """Empty for colonies of any class."""

    def __post_init__(self) -> None:
        if not (self.tested > 0 and 0 <= self.confirmed <= self.tested):
            raise BadInputError(
                f"{self.confirmed} confirmed of {self.tested} tested is not possible",
                Reason.SERIES_INVALID,
            )


@dataclass(frozen=True)
class PlateCount:
    id: str
    dilution: str
    volume_ml: float
    count: int
    """For a too-numerous plate, the least it holds, or 0 if that is unknown."""
    condition: str = ""
    share: float = 1.0
    """Of the agar, when only part was counted."""
    classes: tuple[Tally, ...] = ()
    confirmations: tuple[Confirmation, ...] = ()

    def __post_init__(self) -> None:
        check_amount("volume_ml", self.volume_ml)
        if self.condition not in CONDITIONS:
            raise BadInputError(
                f"a plate's condition is one of {', '.join(CONDITIONS[1:])}, or empty",
                Reason.SERIES_INVALID,
            )
        if not 0 <= self.count <= MOST_COLONIES or any(tally.count < 0 for tally in self.classes):
            raise BadInputError(f"a count is from 0 to {MOST_COLONIES:,}", Reason.SERIES_INVALID)
        if self.classes and sum(tally.count for tally in self.classes) != self.count:
            raise BadInputError(
                f"the counts by class do not add up to {self.count}", Reason.SERIES_INVALID
            )


@dataclass(frozen=True)
class Limit:
    class_name: str = ""
    alert: float | None = None
    maximum: float | None = None
    minimum: float | None = None

    def __post_init__(self) -> None:
        given = [value for value in (self.minimum, self.alert, self.maximum) if value is not None]
        are_amounts = all(math.isfinite(value) and value >= 0 for value in given)
        if not are_amounts or given != sorted(given):
            raise BadInputError(
                "limits are 0 or more, and rise from minimum to alert to maximum",
                Reason.LIMIT_INVALID,
            )


@dataclass(frozen=True)
class Series:
    method: str
    """A `Method`, as JSON."""
    basis: Basis
    plates: tuple[PlateCount, ...]
    limits: tuple[Limit, ...] = ()


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    kind: str


@dataclass(frozen=True)
class PlateUse:
    id: str
    used: bool
    why: str


@dataclass(frozen=True)
class Cfu:
    class_name: str
    """Empty for the total."""
    comparator: str | None
    value: float | None
    """Rounded as reported. None when the series gives no result, and `text` says why."""
    unit: str
    estimated: bool
    present: bool
    presumptive: bool
    text: str
    interval: Interval | None
    unrounded: float | None
    verdict: str
    plates: tuple[PlateUse, ...]


@dataclass(frozen=True)
class Calculation:
    results: tuple[Cfu, ...]
    """The total, then each class and each sum of classes."""
    warnings: tuple[str, ...]
