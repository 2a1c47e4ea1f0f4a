"""The result of counting one plate."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from platecount.core.colonies import Colonies
from platecount.core.dish import Dish


@dataclass(frozen=True)
class Tally:
    name: str
    count: int


@dataclass(frozen=True)
class SizeBin:
    from_mm: float
    to_mm: float
    count: int


@dataclass(frozen=True)
class Provenance:
    photo_sha256: str
    model_version: str
    runtime: str
    precision: str
    method_version: str


@dataclass(frozen=True, eq=False)
class PlateResult:
    count: int
    needs_review: bool
    flags: tuple[str, ...]
    review_reasons: tuple[str, ...]
    """One sentence for a technician, for each flag."""
    unsure_count: int
    labels: tuple[Tally, ...]
    types: tuple[Tally, ...]
    sizes: tuple[SizeBin, ...]
    confluent_share: float
    region_share: float
    """The share of the agar that was counted: 1 unless a region or a sector was chosen."""
    whole_plate_count: int
    """The count, scaled up from that share."""
    width: int
    height: int
    dish: Dish
    provenance: Provenance
    colonies: Colonies

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`."""
        return asdict(replace(self, colonies=Colonies.empty())) | {"colonies": self.colonies.rows()}


@dataclass(frozen=True)
class Counted:
    """One photo of a batch, with its result or with the reason that it has none."""

    source: str
    result: PlateResult | None = None
    error: str = ""

    def to_dict(self) -> dict[str, Any]:
        return {"source": self.source} | (
            self.result.to_dict() if self.result else {"error": self.error}
        )
