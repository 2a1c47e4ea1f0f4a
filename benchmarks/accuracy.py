"""Scores a model on every set of real plates, beside OpenCFU, and draws its errors."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import typer

from benchmarks import yardstick
from benchmarks.error_sheets import draw_errors
from benchmarks.peers import opencfu
from benchmarks.plates import HELD_OUT, SET_ASIDE, STUDIED, TRAINED_ON, Plate, catalogue
from benchmarks.tables import markdown, percent, tally
from benchmarks.trials import overgrowth, pasting, stability
from platecount.server.local import local_pipeline
from platecount.training.metrics import comparing, evaluation
from platecount_common.arrays import Array
from platecount_common.imaging import photo_files
from platecount_common.models.bundle import Bundle
from platecount_common.plate.dish import Dish
from platecount_common.plate.measurements import PhotoReference
from platecount_common.plate.options import CountOptions
from platecount_common.plate.results import PlateResult
from platecount_common.process import batches
from platecount_common.tables.writing import CsvWriter

Results = dict[Plate, PlateResult]
Row = tuple[str, str]
Counter = Callable[[bytes], PlateResult]
GROUPS: dict[str, Callable[[Plate], bool]] = {
    "`opencfu`": lambda plate: plate.set == "opencfu",
    "`opencfu` camera": lambda plate: plate.photo.stem.endswith("_camera"),
    "`opencfu` webcam": lambda plate: plate.photo.stem.endswith("_webcam"),
    "`agar`": lambda plate: plate.set == "agar",
    "`agar` test": lambda plate: plate.set == "agar" and plate.split == "test",
    "`mould`": lambda plate: plate.set == "mould",
}
COLUMNS = {
    "Set aside or held out": (SET_ASIDE, HELD_OUT),
    "Studied": (STUDIED,),
    "Both": (SET_ASIDE, HELD_OUT, STUDIED),
}
OVERGROWN_FLAGS = {"too_numerous", "confluent", "crowded"}


def counter(bundle: Bundle) -> Counter:
    pipeline = local_pipeline(bundle, batches.cores())
    return lambda content: pipeline.count(PhotoReference(content=content), CountOptions())


def count_all(plates: list[Plate], count: Counter) -> Results:
    results = batches.in_order(
        lambda plate: count(photo_files.read_file(plate.photo)), plates, batches.cores()
    )
    return dict(zip(plates, results, strict=True))


def only(results: Results, wanted: Callable[[Plate], bool]) -> Results:
    return {plate: result for plate, result in results.items() if wanted(plate)}


def is_clean_contact(plate: Plate) -> bool:
    return plate.set == "contact" and plate.count == 0


def is_countable(plate: Plate) -> bool:
    return plate.set in ("opencfu", "agar")


def counting_rows(results: Results) -> Iterator[Row]:
    for name, wanted in GROUPS.items():
        group = only(results, wanted)
        counts = np.array([r.count for r in group.values()])
        truths = np.array([p.count for p in group])
        yield f"{name}: count error", percent(evaluation.count_error(counts, truths))
        if name.startswith("`agar`") and group:
            scores = evaluation.score(
                [comparing.Compared.of(p.labelled(), r) for p, r in group.items()]
            )
            yield f"{name}: AP50, mAP", f"{scores.ap50:.3f}, {scores.map:.3f}"
            yield (
                f"{name}: precision, recall",
                f"{percent(scores.precision)}, {percent(scores.recall)}",
            )
    outlined = [
        comparing.Compared.of(p.labelled(), r) for p, r in results.items() if p.set == "koa"
    ]
    yield (
        "`koa`: recall of its partial labels",
        percent(evaluation.score(outlined).recall if outlined else None),
    )


def triage_rows(results: Results) -> Iterator[Row]:
    clean = only(results, is_clean_contact).values()
    yield "Clean `contact` plates: read 0", tally([r.count == 0 for r in clean])
    yield (
        "Clean `contact` plates: read 0 with no flag",
        tally([r.count == 0 and not r.needs_review for r in clean]),
    )
    bubbles = only(results, lambda p: p.set == "opencfu-extra" and p.count == 0).values()
    yield "The bubble plate: count", ", ".join(str(r.count) for r in bubbles) or "-"
    yield (
        "`contact` with growth: above 0",
        tally([r.count > 0 for p, r in results.items() if p.truth == ">0"]),
    )
    yield (
        "Overgrown plates: called so",
        tally(is_called_overgrown(r) for p, r in results.items() if p.is_overgrown),
    )
    countable = countable_plates(results)
    yield "Up to 300 colonies: flagged", tally(r.needs_review for _, _, r in countable)
    yield (
        "Up to 300 colonies: called confluent",
        tally("confluent" in r.flags for *_, r in countable),
    )
    yield (
        "Off by over 10% and 3 colonies: flagged",
        tally(r.needs_review for found, true, r in countable if is_far_off(found, true)),
    )
    for name, is_film in (("Filters and films", True), ("Other labelled plates", False)):
        yield (
            f"{name}: outline lost or unclear",
            tally(
                yardstick.outline_is_lost(p.labels, r)
                for p, r in results.items()
                if p.labels and p.labels.areas and (p.set in ("membrane", "film")) == is_film
            ),
        )


def is_called_overgrown(result: PlateResult) -> bool:
    return bool(OVERGROWN_FLAGS & set(result.flags))


def is_far_off(found: int, true: int) -> bool:
    return abs(found - true) > max(0.1 * true, 3)


def countable_plates(results: Results) -> list[tuple[int, int, PlateResult]]:
    """For each with 1 to 300 colonies, all known: the count found, the true one, the result."""
    plates = []
    for plate, result in results.items():
        centres = yardstick.counted_centres(result)
        if is_countable(plate) and plate.count:
            plates.append((len(centres), plate.count, result))
        elif plate.labels and yardstick.is_scored(plate) and plate.labels.labelled_within is None:
            plates.append((*yardstick.found_and_true(plate.labels, centres), result))
    return [(found, true, result) for found, true, result in plates if 0 < true <= 300]


def peer_centres(plates: list[Plate], cache: Path) -> list[dict[Plate, Array]]:
    """OpenCFU's colonies, for each of its polarities."""
    found = batches.in_order(
        lambda plate: opencfu.centres(plate.photo, cache), plates, batches.cores()
    )
    return [dict(zip(plates, each, strict=True)) for each in zip(*found, strict=True)]


def peer_rows(results: Results, peers: list[dict[Plate, Array]]) -> Iterator[Row]:
    for name, wanted in GROUPS.items():
        group = only(results, wanted)
        truths = np.array([plate.count for plate in group])
        errors = [
            evaluation.count_error(np.array([len(peer[plate]) for plate in group]), truths)
            for peer in peers
        ]
        best = min((error for error in errors if error is not None), default=None)
        yield f"OpenCFU on {name}: count error", percent(best)


def sparse_agars(results: Results) -> dict[Plate, Dish]:
    return {
        plate: result.dish
        for plate, result in results.items()
        if (is_countable(plate) or is_clean_contact(plate)) and (plate.count or 0) <= 30
    }


def trial_outcomes(results: Results, bundle: Bundle, trials: int) -> dict[str, list[bool]]:
    """The slow measures, which count changed photos."""
    count, outcomes = counter(bundle), defaultdict[str, list[bool]](list)

    def counted(photos: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, PlateResult]]:
        return batches.in_order(lambda trial: (trial[0], count(trial[1])), photos, batches.cores())

    pasted = pasting.pasted(only(results, is_clean_contact), pasting.cut_outs(results), trials)
    for place, result in counted(pasted):
        for name in ("anywhere", place):
            passed = result.count == 0 and not result.needs_review
            outcomes[f"One pasted colony ({name}): a clean zero"].append(passed)
    for kind, result in counted(overgrowth.overgrown(sparse_agars(results), trials)):
        for name in ("any", kind):
            outcomes[f"Grown on real agar ({name}): called overgrown"].append(
                is_called_overgrown(result)
            )
    before = only(results, is_countable)
    for change in stability.CHANGES:
        after = count_all(list(before), lambda content: count(stability.changed(content, change)))  # noqa: B023
        pairs = list(zip(before.values(), after.values(), strict=True))
        outcomes[f"{change.capitalize()}: within 2% or one, or flagged"] = [
            stability.agree(a.count, b.count) or a.needs_review or b.needs_review for a, b in pairs
        ]
    for tile in stability.TILES:
        after = count_all(list(before), counter(stability.with_tile(bundle, tile)))
        outcomes[f"Tiles of {tile} px: within 2% or one"] = [
            stability.agree(before[plate].count, after[plate].count) for plate in before
        ]
    return outcomes


def kinds_table(results: Results, peers: list[dict[Plate, Array]]) -> str:
    def counts(centres: dict[Plate, Array]) -> yardstick.Counts:
        return {
            plate: yardstick.found_and_true(plate.labels, found)
            for plate, found in centres.items()
            if plate.labels and yardstick.is_scored(plate)
        }

    ours = {plate: yardstick.counted_centres(result) for plate, result in results.items()}
    return yardstick.kinds_table(counts(ours), [counts(peer) for peer in peers])


def write_plates(results: Results, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = CsvWriter(file, ["set", "photo", "truth", "count", "unsure", "flags"])
        for p, r in results.items():
            truth = len(p.labels.colonies) if p.labels else p.truth
            writer.write([p.set, p.photo.name, truth, r.count, r.unsure_count, " ".join(r.flags)])


def main(
    plates: Path,
    out: Path = Path("build/accuracy"),
    model: Path | None = None,
    quick: bool = False,
    trials: int = 500,
) -> None:
    """With --quick, only the studied plates are scored, and neither OpenCFU nor the trials run."""
    bundle = Bundle.load(model)
    results = count_all(
        [p for p in catalogue(plates) if p.use == STUDIED or not quick], counter(bundle)
    )
    # Nothing is drawn or listed of the others, so that nobody studies them by accident.
    studied = only(results, lambda plate: plate.use in (STUDIED, TRAINED_ON))
    draw_errors(studied, out / "errors")
    write_plates(studied, out / "plates.csv")

    compared = [p for p in results if is_countable(p) or p.set == "mould" or yardstick.is_scored(p)]
    peers = peer_centres(compared, out / "opencfu") if shutil.which("opencfu") and not quick else []
    outcomes = {
        use: trial_outcomes(only(results, lambda plate: plate.use == use), bundle, trials // 2)  # noqa: B023
        for use in (HELD_OUT, STUDIED)
        if trials and not quick
    }
    columns = {}
    for name, uses in ({"Studied": (STUDIED,)} if quick else COLUMNS).items():
        part = only(results, lambda plate: plate.use in uses)  # noqa: B023
        columns[name] = dict([*counting_rows(part), *triage_rows(part)])
        for row in sorted(outcomes.get(STUDIED, ())):
            columns[name][row] = tally(
                o for use in outcomes if use in uses for o in outcomes[use][row]
            )
        columns[name] |= dict(peer_rows(part, peers)) if peers else {}
    rows = [[row, *(column[row] for column in columns.values())] for row in columns["Studied"]]
    text = (
        kinds_table(results, peers) + "\n" + markdown([f"Model {bundle.version}", *columns], rows)
    )
    (out / "table.md").write_text(text, encoding="utf-8")
    print(text, f"The errors are drawn in {out / 'errors'}.", sep="\n")


if __name__ == "__main__":
    typer.run(main)
