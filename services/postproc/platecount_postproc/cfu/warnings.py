"""Notices series that make no sense."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from platecount_common.cfu.methods import Method
from platecount_common.cfu.quantities import dilution_text, read_dilution
from platecount_common.cfu.series import PlateCount
from platecount_postproc.cfu.plates import Plate, levels
from platecount_postproc.cfu.statistics import g_test

TENFOLD = 10


def place(count: PlateCount) -> str:
    return f"{dilution_text(read_dilution(count.dilution))} ({count.volume_ml:g} mL)"


def warnings(
    counts: Sequence[PlateCount], usable: Sequence[Plate], method: Method
) -> Iterator[str]:
    places = {count.id: place(count) for count in counts}
    series = levels(usable)
    for level in series:
        counted = [plate for plate in level if plate.seen is not None]
        beside_overgrown = any(
            plate.seen is None and plate.at_least > 2 * other.whole
            for plate in level
            for other in counted
        )
        if beside_overgrown or _p_value(counted) < method.replicate_p:
            yield f"The replicates at {places[level[0].id]} disagree beyond chance."
    for stronger, weaker in pairwise(series):
        between = f"from {places[stronger[0].id]} to {places[weaker[0].id]}"
        if not any(plate.over for plate in stronger) and _mean(weaker) > _mean(stronger):
            yield f"The counts rise with dilution, {between}."
        elif _out_of_proportion(stronger, weaker, method):
            yield f"The counts do not follow the dilution, {between}."
    yield from _missing(counts, places)


def _mean(level: Sequence[Plate]) -> float:
    return float(
        sum(plate.at_least if plate.seen is None else plate.whole for plate in level)
    ) / len(level)


def _p_value(plates: Sequence[Plate]) -> float:
    if len(plates) < 2:
        return 1.0
    return g_test([plate.seen or 0 for plate in plates], [float(plate.amount) for plate in plates])


def _out_of_proportion(stronger: Sequence[Plate], weaker: Sequence[Plate], method: Method) -> bool:
    if any(plate.seen is None for plate in weaker):
        return False
    colonies = [round(_mean(level) * len(level)) for level in (stronger, weaker)]
    amounts = [float(level[0].plated) * len(level) for level in (stronger, weaker)]
    # A crowded plate holds at least what it shows, so only too few on the next one is telling.
    if (
        any(plate.over for plate in stronger)
        and colonies[1] / amounts[1] >= colonies[0] / amounts[0]
    ):
        return False
    return g_test(colonies, amounts) < method.dilution_p


def _missing(counts: Sequence[PlateCount], places: dict[str, str]) -> Iterator[str]:
    present = Counter(places[count.id] for count in counts if count.condition != "missing")
    planned = Counter(places.values())
    for level in planned:
        if present[level] < (wanted := max(planned.values())):
            yield f"A plate is missing at {level}: it has {present[level]} of {wanted}."
    dilutions = sorted({read_dilution(count.dilution) for count in counts}, reverse=True)
    for stronger, weaker in pairwise(dilutions):
        if stronger / weaker >= TENFOLD**2:
            ends = " and ".join(map(dilution_text, (stronger, weaker)))
            yield f"A dilution is missing between {ends}."
