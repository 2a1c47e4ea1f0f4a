"""The columns that place a plate in a series, shared by count tables and worklists."""

import re
import unicodedata

from platecount.core.errors import BadInputError
from platecount.core.quantities import dilution_text, read_dilution, read_number
from platecount.core.series import check_amount
from platecount.core.tables import Row

PLATE_COLUMNS: dict[str, tuple[str, ...]] = {
    "sample": ("sample id", "sample name", "sample no", "sample number"),
    "dilution": ("dilution factor", "dil"),
    "volume_ml": (
        "volume",
        "vol",
        "vol ml",
        "volume plated",
        "volume plated ml",
        "plated volume ml",
    ),
}
TOTAL = re.compile(r"((grand )?totals?|sum)( ?[:=] ?(\d+( \w+)?)?)?", re.IGNORECASE)


def without_total(rows: list[Row]) -> list[Row]:
    """People end a table with a row of totals. It has no dilution, so it is no plate."""
    *above, last = rows
    return above if above and TOTAL.fullmatch(last["sample"]) and not last["dilution"] else rows


def read_place(row: Row) -> tuple[str, str, float]:
    """The sample's name, the dilution and the volume. Without their columns, 1 mL undiluted."""
    dilution = (
        dilution_text(row.read("dilution", read_dilution)) if "dilution" in row.cells else "1:1"
    )
    return (
        row.read("sample", _name),
        dilution,
        row.read("volume_ml", _volume) if "volume_ml" in row.cells else 1.0,
    )


def _name(text: str) -> str:
    if not text:
        raise BadInputError("it is empty: name the sample on every row")
    if not (name := " ".join(unicodedata.normalize("NFC", text).split())).isprintable():
        raise BadInputError(f"{text[:60]!r} holds a character that cannot be seen")
    return name


def _volume(text: str) -> float:
    volume = float(read_number(text, "ml"))
    check_amount("the volume", volume)
    return volume
