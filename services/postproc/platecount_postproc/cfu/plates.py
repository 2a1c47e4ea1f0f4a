"""A series as the calculations see it: one class's colonies in a known amount of sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import groupby

from platecount_common.cfu.methods import Method
from platecount_common.cfu.quantities import exact, read_dilution
from platecount_common.cfu.series import Basis, PlateCount
from platecount_common.plate.results import UNKNOWN
from platecount_postproc.cfu.rounding import to_whole


@dataclass(frozen=True, eq=False)
class Plate:
    id: str
    plated: Fraction
    """Volume times dilution."""
    share: Fraction
    seen: int | None
    """The class's colonies before confirmation. None if they could not be counted."""
    colonies: int
    """After confirmation."""
    corrected: Fraction
    """After that, and an air sampler's correction."""
    over: bool
    """Above the method's range, in colonies of every class."""
    at_least: Fraction
    """What a plate that is over is taken to hold. 0 if nothing is known."""
    least_seen: int
    """The same, before confirmation and corrections, for a plate that could not be counted."""
    presumptive: bool
    unknown: int
    """Colonies that may be of the class, but that neither the model nor a person has named."""

    @property
    def amount(self) -> Fraction:
        return self.plated * self.share

    @property
    def whole(self) -> Fraction:
        """The colonies seen, scaled up to the whole plate."""
        return (self.seen or 0) / self.share


def levels(plates: Sequence[Plate]) -> list[list[Plate]]:
    """Replicates together, from the most sample on a plate to the least."""
    ordered = sorted(plates, key=lambda plate: -plate.plated)
    return [list(level) for _, level in groupby(ordered, lambda plate: plate.plated)]


@lru_cache(maxsize=4096)
def feller(colonies: int, holes: int) -> Fraction:
    """The likely number of particles, given that several may have passed through one hole."""
    return holes * sum(
        (Fraction(1, holes - taken) for taken in range(min(colonies, holes))), Fraction(0)
    )


def prepare(
    count: PlateCount, classes: Sequence[str], method: Method, basis: Basis, uncountable: bool
) -> Plate:
    """`classes` are those to add up; with none, every colony."""
    share, holes = exact(count.share), basis.sampler_holes
    by_class = {tally.name: tally.count for tally in count.classes}
    wanted = (
        {name: by_class.get(name, 0) for name in classes}
        if classes
        else by_class or {"": count.count}
    )
    known = not uncountable and (not classes or bool(by_class) or count.count == 0)
    colonies, presumptive = _confirmed(wanted, count)
    # A sampler's range is its holes: Feller's correction holds right up to them.
    over = uncountable or (
        count.count / share >= holes if holes else count.count / share > method.high
    )
    if classes:
        least, at_least = 0, colonies / share if known else Fraction(0)
    else:
        least = holes or (count.count if uncountable and count.count else method.high)
        at_least = _confirmed({"": least}, count)[0] * (
            feller(holes, holes) / holes if holes else Fraction(1)
        )
    return Plate(
        id=count.id,
        plated=exact(count.volume_ml) * read_dilution(count.dilution),
        share=share,
        seen=sum(wanted.values()) if known else None,
        colonies=colonies if known else 0,
        corrected=feller(to_whole(colonies / share), holes) * share
        if holes
        else Fraction(colonies),
        over=over,
        at_least=at_least,
        least_seen=least,
        presumptive=method.confirm and (presumptive or (uncountable and not count.confirmations)),
        unknown=by_class.get(UNKNOWN, 0) if classes and UNKNOWN not in method.classes else 0,
    )


def _confirmed(by_class: dict[str, int], count: PlateCount) -> tuple[int, bool]:
    """The colonies scaled by confirmed / tested, and whether any are still unconfirmed."""
    rates = {each.class_name: Fraction(each.confirmed, each.tested) for each in count.confirmations}
    scaled = sum(
        number * rates.get(name, rates.get("", Fraction(1))) for name, number in by_class.items()
    )
    waiting = "" not in rates and any(
        number and name not in rates for name, number in by_class.items()
    )
    return to_whole(Fraction(scaled)), waiting
