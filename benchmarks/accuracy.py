"""Scores a model on every set of real plates, beside OpenCFU, and draws its errors."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import typer

from benchmarks import opencfu, pasting, stability
from benchmarks.error_sheets import draw_errors
from benchmarks.plates import HALVES, STUDY, Plate, catalogue
from platecount.api.local import local_pipeline
from platecount.core import batches, photo_files
from platecount.core.bundle import Bundle
from platecount.core.measurements import PhotoReference
from platecount.core.options import CountOptions
from platecount.core.results import PlateResult
from platecount.core.spreadsheets import CsvWriter
from platecount.training import comparing, evaluation

Results = dict[Plate, PlateResult]
Row = tuple[str, str]
Counter = Callable[[bytes], PlateResult]
GROUPS: dict[str, Callable[[Plate], bool]] = {
    "`opencfu`": lambda plate: plate.set == "opencfu",
    "`opencfu` camera": lambda plate: plate.photo.stem.endswith("_camera"),
    "`opencfu` webcam": lambda plate: plate.photo.stem.endswith("_webcam"),
    "`agar`": lambda plate: plate.set == "agar",
    "`agar` test": lambda plate: plate.set == "agar" and plate.split == "test",
}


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


def tally(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}" if outcomes else "-"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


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
    agar = only(results, GROUPS["`agar`"])
    counts = np.array([r.count for r in agar.values()])
    listed = np.array([int(p.truth) for p in agar])
    yield (
        "`agar`: count error, with its repeated labels",
        percent(evaluation.count_error(counts, listed)),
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
        "`overgrown`: flagged",
        tally([r.needs_review for p, r in results.items() if p.truth == "confluent"]),
    )
    countable = [
        (p.count, r) for p, r in results.items() if is_countable(p) and p.count and p.count <= 300
    ]
    yield "Up to 300 colonies: flagged", tally([r.needs_review for _, r in countable])
    far_off = [
        r.needs_review for truth, r in countable if abs(r.count - truth) > max(0.2 * truth, 5)
    ]
    yield "Off by over 20% and 5 colonies: flagged", tally(far_off)
    for name in ("koa", "aum", "phone", "wild", "copick"):
        yield (
            f"`{name}`: flagged",
            tally([r.needs_review for p, r in results.items() if p.set == name]),
        )


def peer_rows(results: Results, cache: Path) -> Iterator[Row]:
    def counts_of(group: Results) -> np.ndarray:
        found = batches.in_order(
            lambda plate: opencfu.counts(plate.photo, cache), group, batches.cores()
        )
        return np.array(list(found)).reshape(-1, len(opencfu.POLARITIES)).T

    for name, wanted in GROUPS.items():
        group = only(results, wanted)
        errors = [
            evaluation.count_error(counts, np.array([p.count for p in group]))
            for counts in counts_of(group)
        ]
        yield (
            f"OpenCFU on {name}: count error",
            percent(min((e for e in errors if e is not None), default=None)),
        )
    zeros = max(counts_of(only(results, is_clean_contact)) == 0, key=np.sum)
    yield "OpenCFU on clean `contact` plates: read 0", tally(zeros.tolist())


def trial_outcomes(results: Results, bundle: Bundle, pastes: int) -> dict[str, list[bool]]:
    """The slow measures, which count changed photos."""
    count, outcomes = counter(bundle), dict[str, list[bool]]()

    def passes(trial: tuple[str, bytes]) -> tuple[str, bool]:
        result = count(trial[1])
        return trial[0], result.count == 0 and not result.needs_review

    trials = pasting.pasted(only(results, is_clean_contact), pasting.cut_outs(results), pastes)
    for place, passed in batches.in_order(passes, trials, batches.cores()):
        for name in ("anywhere", place):
            outcomes.setdefault(f"One pasted colony ({name}): a clean zero", []).append(passed)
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


def main(
    plates: Path,
    out: Path = Path("build/accuracy"),
    model: Path | None = None,
    quick: bool = False,
    pastes: int = 500,
) -> None:
    """With --quick, only the study half is scored, and neither OpenCFU nor the trials run."""
    bundle = Bundle.load(model)
    results = count_all(
        [p for p in catalogue(plates) if p.half == STUDY or not quick], counter(bundle)
    )
    halves = {half: only(results, lambda plate: plate.half == half) for half in HALVES}  # noqa: B023
    draw_errors(halves[STUDY], out / "errors")
    parts = {STUDY: results} if quick else halves | {"all": results}
    columns = {
        name: dict([*counting_rows(part), *triage_rows(part)]) for name, part in parts.items()
    }
    if not quick:
        trials = {half: trial_outcomes(part, bundle, pastes // 2) for half, part in halves.items()}
        trials["all"] = {
            row: [o for half in HALVES for o in trials[half][row]] for row in trials[STUDY]
        }
        for name, part in parts.items():
            columns[name] |= {
                row: tally(outcomes) for row, outcomes in sorted(trials[name].items())
            }
            columns[name] |= (
                dict(peer_rows(part, out / "opencfu")) if shutil.which("opencfu") else {}
            )
    lines = [
        f"| Model {bundle.version} | {' | '.join(columns)} |",
        "|---" * (len(columns) + 1) + "|",
    ]
    lines += [
        f"| {row} | {' | '.join(column[row] for column in columns.values())} |"
        for row in columns[STUDY]
    ]
    (out / "table.md").write_text("\n".join(lines) + "\n")
    with (out / "plates.csv").open("w", newline="") as file:
        writer = CsvWriter(file, ["set", "photo", "half", "truth", "count", "unsure", "flags"])
        for p, r in results.items():
            writer.write(
                [p.set, p.photo.name, p.half, p.truth, r.count, r.unsure_count, " ".join(r.flags)]
            )
    print(*lines, f"The errors are drawn in {out / 'errors'}.", sep="\n")


if __name__ == "__main__":
    typer.run(main)
