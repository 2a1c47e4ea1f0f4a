"""The forms that `platecount count` writes. Each yields a function to call with every plate."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, fields
from pathlib import Path

from platecount.core import photo_files
from platecount.core.colonies import BOX_KEYS
from platecount.core.overlay import draw_overlay, to_jpeg
from platecount.core.results import Counted, PlateResult, Provenance, listed
from platecount.core.spreadsheets import CSV_ENCODING, CsvWriter

Sink = Callable[[Counted], None]
BAR_WIDTH = 15
COLONY_COLUMNS = (
    "id", "counted", "reason", "unsure", "at_wall", "size_outlier", "score", "label", "type",
    "diameter_mm", "area_mm2", "roundness",
)  # fmt: skip
LAST_COLUMNS = ("red", "green", "blue", "label_probability")


@contextmanager
def _csv(path: Path, header: list[str]) -> Iterator[CsvWriter]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding=CSV_ENCODING, errors="replace", newline="") as file:
        yield CsvWriter(file, header)


@contextmanager
def plates_csv(path: Path) -> Iterator[Sink]:
    columns = ["count", "needs_review", "flags", "unsure_count", "types", "whole_plate_count"]
    columns += [field.name for field in fields(Provenance)]
    with _csv(path, ["source", *columns, "error", "labels"]) as writer:

        def write(plate: Counted) -> None:
            cells: list[object] = [""] * len(columns)
            if result := plate.result:
                cells = [
                    result.count,
                    result.needs_review,
                    " ".join(result.flags),
                    result.unsure_count,
                ]
                cells += [listed(result.types), result.whole_plate_count]
                cells += astuple(result.provenance)
            labels = listed(result.labels) if result else ""
            writer.write([plate.source, *cells, plate.error, labels])

        yield write


@contextmanager
def colonies_csv(path: Path) -> Iterator[Sink]:
    with _csv(path, ["source", *COLONY_COLUMNS, *BOX_KEYS, *LAST_COLUMNS]) as writer:

        def write(plate: Counted) -> None:
            for row in plate.result.colonies.rows() if plate.result else ():
                cells = [row[name] for name in COLONY_COLUMNS]
                cells += [*row["box"].values(), *row["colour"], row["label_probability"]]
                writer.write([plate.source, *cells])

        yield write


@contextmanager
def overlays(folder: Path) -> Iterator[Sink]:
    folder.mkdir(parents=True, exist_ok=True)
    taken: set[str] = set()

    def write(plate: Counted) -> None:
        if plate.result:
            source = Path(plate.source)
            name, copy = source.stem, 1
            while name.casefold() in taken:
                copy += 1
                name = f"{source.stem}-{copy}"
            taken.add(name.casefold())
            picture = draw_overlay(photo_files.read_file(source), plate.result)
            (folder / f"{name}{photo_files.OVERLAY_SUFFIX}").write_bytes(to_jpeg(picture))

    yield write


@contextmanager
def progress(total: int) -> Iterator[Sink]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Counting", total=total)
        yield lambda _: bar.advance(task)


@contextmanager
def table(histogram: bool) -> Iterator[Sink]:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    rows = Table(
        Column("Photo", overflow="fold"),
        Column("Count", justify="right"),
        "Types",
        "Review",
        box=box.SIMPLE_HEAD,
    )

    def add(plate: Counted) -> None:
        source = Text(plate.source)
        if not (result := plate.result):
            rows.add_row(
                source, "-", "", Text(plate.error.removeprefix(f"{plate.source}: "), "red")
            )
            return
        total = str(result.count)
        if result.region_share < 1:
            total += f"\n(plate: {result.whole_plate_count})"
        kinds = "\n".join([*_kinds(result), *(_bars(result) if histogram else ())])
        rows.add_row(source, total, Text(kinds), Text("\n".join(result.review_reasons), "yellow"))

    try:
        yield add
    finally:
        if rows.row_count:
            Console().print(rows)


def _kinds(result: PlateResult) -> list[str]:
    """A model's classes say more than the look-alike types do."""
    return [listed([tally]) for tally in result.by_class] or [listed(result.types)]


def _bars(result: PlateResult) -> list[str]:
    most = max((size.count for size in result.sizes), default=1)
    return [
        f"{size.from_mm:5.2f} mm {'#' * -(-size.count * BAR_WIDTH // most)} {size.count}"
        for size in result.sizes
    ]
