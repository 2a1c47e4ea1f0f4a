"""Postproc's work on one series: a result for the total, each class and each sum of classes."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from platecount_common.cfu.methods import Method
from platecount_common.cfu.quantities import exact, read_dilution
from platecount_common.cfu.series import (
    UNITS,
    Basis,
    Calculation,
    Cfu,
    Interval,
    Limit,
    PlateCount,
    PlateUse,
    Series,
)
from platecount_common.errors import BadInputError
from platecount_common.reasons import Reason
from platecount_postproc.cfu import statistics
from platecount_postproc.cfu.calculations import CALCULATIONS, INCONSISTENT, Estimate, no_result
from platecount_postproc.cfu.contradictions import contradicting, left_out_above
from platecount_postproc.cfu.limits import verdict
from platecount_postproc.cfu.plates import Plate, prepare
from platecount_postproc.cfu.rounding import rounded, written
from platecount_postproc.cfu.warnings import place, warnings

MOST_PLATES = 500
NOT_COUNTED = {
    "spreader": "spreader",
    "accident": "laboratory accident",
    "missing": "missing",
    "undecided": "a flagged plate waits for a person",
}
PASSING = ("pass", "alert")
SETTLE_MINUTES, LITRES_A_CUBIC_METRE = 240, 1000

_method = lru_cache(maxsize=64)(Method.model_validate_json)


def calculate(series: Series) -> Calculation:
    if len(series.plates) > MOST_PLATES:
        raise BadInputError(
            f"a series has at most {MOST_PLATES} plates, not {len(series.plates)}",
            Reason.SERIES_INVALID,
        )
    method = _method(series.method)
    basis = replace(series.basis, kind=series.basis.kind or method.basis)
    groups = {"": [], **{name: [name] for name in method.classes}, **method.sums}
    plates = {
        name: _usable(series.plates, classes, method, basis) for name, classes in groups.items()
    }
    results = [_result(name, plates[name], series, method, basis) for name in groups]
    return Calculation(tuple(results), tuple(warnings(series.plates, plates[""], method)))


def _outcome(count: PlateCount, method: Method) -> str:
    fixed = {
        "": "count",
        "too_numerous": "too-numerous",
        "missing": "skip",
        "undecided": "no-result",
    }
    return (fixed | {"spreader": method.spreader, "accident": method.accident})[count.condition]


def _usable(
    counts: Sequence[PlateCount], classes: Sequence[str], method: Method, basis: Basis
) -> list[Plate]:
    plates = []
    for count in counts:
        if (outcome := _outcome(count, method)) in ("count", "too-numerous"):
            count = replace(count, count=0, classes=()) if count.condition in NOT_COUNTED else count
            plates.append(prepare(count, classes, method, basis, outcome == "too-numerous"))
    return plates


def _estimate(
    plates: Sequence[Plate], counts: Sequence[PlateCount], method: Method, basis: Basis
) -> Estimate:
    lost = [count for count in counts if _outcome(count, method) == "no-result"]
    if lost or not plates:
        causes = {NOT_COUNTED[count.condition] for count in lost or counts} - {"missing"}
        return no_result(", ".join(sorted(causes)) or "no plate was counted")
    if any(plate.seen is None and not plate.over for plate in plates):
        return no_result("a plate was not counted by class")
    # Only a monitoring plate is known to have touched the swab or the surface itself.
    is_suspended = basis.kind in ("swab", "cm2") and method.calculation != "direct"
    is_undiluted = any(read_dilution(count.dilution) == 1 for count in counts)
    if is_suspended and is_undiluted and not basis.suspension_ml:
        hint = " (give 1 for a contact plate)" * (basis.kind == "cm2")
        return no_result(f"the swab's suspension_ml is not stated{hint}")
    estimate = CALCULATIONS[method.calculation](plates, method)
    # A plate within the range may be passed over only because its unknown colonies are left out.
    if any(plate.unknown and (plate in estimate.used or not plate.over) for plate in plates):
        return no_result("colonies of unknown species or colour are not labelled yet")
    # Growth that could not be counted may hide anything, so it never stands beside an absence.
    hidden = any(plate.over and plate not in estimate.used for plate in plates)
    spread = any(count.condition == "spreader" for count in counts)
    if (
        estimate.comparator in ("<", "=")
        and not any(plate.seen for plate in estimate.used)
        and (hidden or spread)
    ):
        return no_result("spreader" if spread else INCONSISTENT)
    # Monitoring plates are not drawn from one suspension, so they need not agree.
    if method.calculation != "direct" and (odd := contradicting(plates, estimate, method)):
        where = next(place(count) for count in counts if count.id == odd.id)
        return no_result(f"a plate at {where} contradicts the others")
    return estimate


def _factor(basis: Basis) -> Fraction:
    """From per mL or g plated to the basis."""
    if basis.kind == "air":
        return LITRES_A_CUBIC_METRE / exact(basis.air_litres)
    if basis.kind == "exposure":
        return SETTLE_MINUTES / exact(basis.exposure_minutes)
    if basis.kind in ("swab", "cm2"):
        return exact(basis.suspension_ml or 1) / exact(basis.area_cm2 or 1)
    return Fraction(100 if basis.kind == "100ml" else 1)


def _result(
    name: str, plates: Sequence[Plate], series: Series, method: Method, basis: Basis
) -> Cfu:
    estimate = _estimate(plates, series.plates, method, basis)
    factor = _factor(basis)
    unit = UNITS[basis.kind]
    comparator = estimate.comparator
    value = rounded(estimate.value * factor, method)
    present = any(plate.colonies or (plate.over and plate.at_least) for plate in plates)
    present |= not name and any(count.condition == "spreader" for count in series.plates)
    estimated = estimate.estimated or any(plate.share < 1 for plate in estimate.used)
    presumptive = any(plate.presumptive for plate in estimate.used)
    text = f"no result: {estimate.problem}"
    if comparator:
        sign = "" if comparator == "=" else f"{comparator} "
        text = "present, " * (comparator == "<" and present)
        text += f"{sign}{written(value, method, bool(sign))} {unit}"
        text += ", estimated" * estimated + ", presumptive" * presumptive
    limit = next((limit for limit in series.limits if limit.class_name == name), None)
    judged = verdict(comparator, value, present, limit, method)
    if limit and judged in PASSING:
        judged, doubt = _by_single_plates(judged, plates, estimate, factor, limit, method)
        text += doubt
    return Cfu(
        class_name=name,
        comparator=comparator,
        value=float(value) if comparator else None,
        unit=unit,
        estimated=estimated,
        present=present,
        presumptive=presumptive,
        text=text,
        interval=_interval(estimate, factor, method),
        unrounded=float(estimate.value * factor) if comparator else None,
        verdict=judged,
        plates=tuple(_use(count, plates, estimate, method) for count in series.plates),
    )


def _by_single_plates(
    judged: str,
    plates: Sequence[Plate],
    estimate: Estimate,
    factor: Fraction,
    limit: Limit,
    method: Method,
) -> tuple[str, str]:
    """A result does not pass while one plate shows otherwise. Also gives words for its text."""
    is_direct = method.calculation == "direct"
    if is_direct:
        densities = [plate.corrected / plate.amount for plate in plates if not plate.over]
    else:
        densities = list(left_out_above(plates, estimate, method))
    highest = rounded(max(densities, default=Fraction(0)) * factor, method)
    alone = verdict("=", highest, highest > 0, replace(limit, minimum=None), method)
    if alone in ("", "pass", judged) or not highest:
        return judged, ""
    if is_direct:
        return alone, f", but {written(highest, method, False)} on one plate"
    return "inconclusive" if alone == "fail" else alone, ", but a plate left out shows more"


def _interval(estimate: Estimate, factor: Fraction, method: Method) -> Interval | None:
    if estimate.comparator not in ("=", "<"):
        return None
    colonies = sum(plate.colonies for plate in estimate.used)
    kind = "counting error only (Poisson, 95%)"
    measured = estimate.comparator == "=" and colonies > 0
    if measured and method.reproducibility is not None:
        spread = 10 ** statistics.uncertainty(colonies, method.reproducibility)
        low, high = float(estimate.value) / spread, float(estimate.value) * spread
        kind = "expanded uncertainty (ISO/TS 19036)"
    elif estimate.interval:
        (low, high), kind = estimate.interval, "counting error only (profile likelihood, 95%)"
    else:
        each = (
            estimate.value / colonies
            if measured
            else 1 / sum((p.amount for p in estimate.used), Fraction(0))
        )
        low, high = (bound * float(each) for bound in statistics.poisson_interval(colonies))
    return Interval(float(f"{low * factor:.6g}"), float(f"{high * factor:.6g}"), kind)


def _use(
    count: PlateCount, plates: Sequence[Plate], estimate: Estimate, method: Method
) -> PlateUse:
    plate = next((plate for plate in plates if plate.id == count.id), None)
    used = any(each.id == count.id for each in estimate.used)
    if plate is None:
        why = NOT_COUNTED[count.condition]
    elif plate.over:
        why = "too numerous" if plate.seen is None else f"above {method.high}"
    elif plate.whole < method.low:
        why = f"below {method.low}" if plate.seen else "no colonies"
    else:
        why = "in range" if used else "another dilution was used"
    return PlateUse(count.id, used, why)
