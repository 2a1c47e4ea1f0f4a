"""The forms that `platecount count` writes. Each yields a function to call with every plate."""

import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, fields
from pathlib import Path

from platecount_common.errors import BadInputError
from platecount_common.imaging import photo_files
from platecount_common.imaging.overlay import draw_overlay, to_jpeg
from platecount_common.plate.colonies import BOX_KEYS
from platecount_common.plate.results import Counted, PlateResult, Provenance, listed
from platecount_common.reasons import Reason
from platecount_common.storage.outputs import Outputs
from platecount_common.tables.writing import CSV_ENCODING, CsvWriter, workbook

Sink = Callable[[Counted], None]
BAR_WIDTH, NAMED = 15, 10
WORKBOOK_ROWS = 2**20 - 1
COLONY_COLUMNS = (
    "id", "counted", "reason", "unsure", "at_wall", "size_outlier", "score", "label", "type",
    "diameter_mm", "area_mm2", "roundness",
)  # fmt: skip
LAST_COLUMNS = ("red", "green", "blue", "label_probability")


@contextmanager
def _rows(path: Path, header: list[str]) -> Iterator[Callable[[list[object]], None]]:
    """A workbook if its name says so, and else CSV. Either keeps the rows of a run that stops."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() != ".xlsx":
        with path.open("w", encoding=CSV_ENCODING, errors="replace", newline="") as file:
            yield CsvWriter(file, header).write
        return
    rows: list[list[object]] = []

    def add(row: list[object]) -> None:
        if len(rows) == WORKBOOK_ROWS:
            raise BadInputError(
                f"{path} is full at {WORKBOOK_ROWS:,} rows: write CSV instead",
                Reason.OUTPUT_UNWRITABLE,
            )
        rows.append(row)

    with path.open("wb") as book:
        try:
            yield add
        finally:
            book.write(workbook(header, rows))


def say_passed_over(paths: list[Path]) -> None:
    drawn = [path for path in paths if path.name.endswith(photo_files.OVERLAY_SUFFIX)]
    others = [path for path in paths if not path.name.endswith(photo_files.OVERLAY_SUFFIX)]
    for reason, group in (("overlays", drawn), ("hidden, links to folders or no photos", others)):
        if group:
            more = f" and {len(group) - NAMED:,} more" * (len(group) > NAMED)
            names = ", ".join(map(str, group[:NAMED]))
            print(f"Passed over, as {reason}: {names}{more}", file=sys.stderr)


@contextmanager
def plates_csv(path: Path) -> Iterator[Sink]:
    columns = ["count", "needs_review", "flags", "unsure_count", "types", "whole_plate_count"]
    columns += [field.name for field in fields(Provenance)]
    with _rows(path, ["source", *columns, "error", "labels", "comparator"]) as add:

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
            last = (listed(result.labels), result.comparator) if result else ("", "")
            add([plate.source, *cells, plate.error, *last])

        yield write


@contextmanager
def colonies_csv(path: Path) -> Iterator[Sink]:
    with _rows(path, ["source", *COLONY_COLUMNS, *BOX_KEYS, *LAST_COLUMNS]) as add:

        def write(plate: Counted) -> None:
            for row in plate.result.colonies.rows() if plate.result else ():
                cells = [row[name] for name in COLONY_COLUMNS]
                cells += [*row["box"].values(), *row["colour"], row["label_probability"]]
                add([plate.source, *cells])

        yield write


@contextmanager
def overlays(folder: Path, outputs: Outputs) -> Iterator[Sink]:
    folder.mkdir(parents=True, exist_ok=True)
    taken: set[str] = set()

    def free_name(stem: str) -> Path:
        paths = (
            folder / f"{stem}{f'-{copy}' * (copy > 1)}{photo_files.OVERLAY_SUFFIX}"
            for copy in itertools.count(1)
        )
        path = next(
            path
            for path in paths
            if not (path.name.casefold() in taken or path.is_symlink() or outputs.is_input(path))
        )
        taken.add(path.name.casefold())
        return path

    def write(plate: Counted) -> None:
        if plate.result:
            source = Path(plate.source)
            picture = draw_overlay(photo_files.read_file(source), plate.result)
            try:
                free_name(source.stem).write_bytes(to_jpeg(picture))
            except OSError as error:
                raise BadInputError(
                    f"its overlay cannot be written: {error.strerror}", Reason.OUTPUT_UNWRITABLE
                ) from error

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
        total = result.count_text
        if result.region_share < 1:
            total += f"\n(plate: {'> ' * (result.comparator == '>')}{result.whole_plate_count})"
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
