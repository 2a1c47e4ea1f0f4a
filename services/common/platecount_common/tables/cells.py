"""Reads the cells of count tables and worklists, with their units, and names what is doubtful."""

import re
from fractions import Fraction
from functools import lru_cache

from platecount_common.cfu.quantities import (
    NO_GROWTH,
    dilution_text,
    read_dilution,
    read_number,
    read_whole,
)
from platecount_common.cfu.series import UNITS, check_amount
from platecount_common.errors import BadInputError
from platecount_common.reasons import Reason
from platecount_common.tables import headings
from platecount_common.tables.sheets import key
from platecount_common.tables.workbooks import MaybeSuperscript

MOST_ON_A_PLATE_ML = 5
"""A larger number with no unit is as likely to be µL, unless the sample was filtered."""
USUAL_FACTORS = (2, 4, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 10**4, 10**5, 10**6)
MINUTES_A_DAY = 1440
_DATE_OR_TIME = re.compile(
    r"\d{1,4}([-/.])\d\d?\1(\d{1,4}\b.*)?|.*\d:\d\d(:\d\d.*| ?[ap]m)|\d+\.?[- ][^\W\d]{3,4}\.?"
    r"|[^\W\d]{3,4}\.?[- ]\d+|0\d[:/]\d+|([2-9]|\d\d+):[0-5]\d|[3-5]\d{3}[1-9]",
    re.IGNORECASE,
)
_NUMBER_AND_UNIT = re.compile(
    r"(.*?[\d⁰-⁹¹²³.])\s*((?![eExX\u00d7][-+\s\d])[^\W\d⁰-⁹¹²³].*|[°/].*)"
)
_BOUND = {
    "minimum": re.compile(r"^(≥|>=|nlt|min(imum)?\.?|not less than)\s*", re.IGNORECASE),
    "maximum": re.compile(r"^(≤|<=|nmt|max(imum)?\.?|not more than)\s*", re.IGNORECASE),
}


def read_name(text: str) -> str:
    if not text:
        raise BadInputError("it is empty: name the sample on every row", Reason.CELL_INVALID)
    if not (name := " ".join(text.split())).isprintable():
        raise BadInputError(
            f"{text[:60]!r} holds a character that cannot be seen", Reason.CELL_INVALID
        )
    return name


def read_replicate(text: str) -> int:
    number = re.sub(r"^(replicate|rep|r|plate|#)\.? ?(?=\d)", "", text.lower())
    return ord(number) - ord("a") + 1 if re.fullmatch("[a-z]", number) else read_whole(number)


@lru_cache(maxsize=1024, typed=True)
def read_dilution_cell(text: str, form: str) -> str:
    """As records spell it. `form` is what the heading says that a bare number is."""
    _refuse_lost_superscript(text)
    if form == headings.EXPONENT and re.fullmatch(r"\d\d?([.,]0)?", text):
        text = f"-{text}"
    elif form == headings.FACTOR and text.isdecimal():
        text = f"1/{text}"
    if re.fullmatch(r"1 ?: ?9+|10 ?: ?90|25 ?: ?225", text):
        raise BadInputError(
            f"{text!r} may give the diluent or the whole: write the whole, as in 1:10 or 1/9",
            Reason.DILUTION_UNREADABLE,
        )
    if _DATE_OR_TIME.fullmatch(text[:100]) or _is_time_as_number(text):
        raise BadInputError(
            f"{text[:40]!r} is not a dilution: a spreadsheet seems to have made it a date or a "
            "time, as it does with 1:100 and 1/10. Format the column as text and type it again, "
            "or write 0.01",
            Reason.DILUTION_IS_DATE,
        )
    return dilution_text(read_dilution(text))


def _is_time_as_number(text: str) -> bool:
    """A spreadsheet takes 1:100 for an hour and 100 minutes, and keeps that as 0.111 of a day."""
    if not (found := re.fullmatch(r"\d{1,3}[.,](\d{2,20})", text)):
        return False
    value, decimals = Fraction(text.replace(",", ".")), found[1].rstrip("0")
    if len(decimals.lstrip("0")) < 2 or value.numerator == 1:
        return False
    times = (Fraction(60 + factor, MINUTES_A_DAY) for factor in USUAL_FACTORS)
    return any(abs(time - value) < Fraction(1, 10 ** min(len(decimals), 9)) for time in times)


def _refuse_lost_superscript(text: str) -> None:
    if isinstance(text, MaybeSuperscript):
        raise BadInputError(
            f"{text[:40]!r} is text that may hold a superscript, which cannot be seen in an XLS "
            "file: save the workbook as XLSX",
            Reason.SUPERSCRIPT_LOST,
        )


def _parts(text: str) -> tuple[str, str]:
    """The number, and the unit after it."""
    found = _NUMBER_AND_UNIT.fullmatch(text) if len(text) < 100 else None
    return (found[1], found[2]) if found else (text, "")


def read_amount(text: str, name: str, unit: str) -> float:
    """In the column's own unit. `unit` is the heading's, and one in the cell comes first."""
    number, own = _parts(text)
    scales = headings.SCALES[name]
    if own and key(own) not in scales:
        raise BadInputError(
            f"{text[:40]!r} is not a number of {next(iter(scales))}", Reason.UNIT_UNCLEAR
        )
    if name == "exposure_minutes" and not (own or unit):
        raise BadInputError(
            f"{text[:40]!r} could be minutes or hours: give the heading its unit",
            Reason.UNIT_UNCLEAR,
        )
    return float(read_number(number) * scales.get(key(own) or unit, 1))


@lru_cache(maxsize=1024)
def read_volume(text: str, unit: str, by_filtration: bool) -> float:
    volume = read_amount(text, "volume_ml", unit)
    check_amount("the volume", volume)
    unit = key(_parts(text)[1]) or unit
    if headings.SCALES["volume_ml"].get(unit, 1) > 1 and not by_filtration:
        raise BadInputError(
            "litres are for filtered water: a volume of air is air_litres", Reason.UNIT_UNCLEAR
        )
    if volume > MOST_ON_A_PLATE_ML and not (unit or by_filtration):
        raise BadInputError(
            f"{text!r} could be mL or µL: give the heading its unit, as in Volume (µL)",
            Reason.UNIT_UNCLEAR,
        )
    return volume


def read_volume_unit(text: str, unit: str) -> str:
    scales = headings.SCALES["volume_ml"]
    if (own := key(text) or unit) not in scales:
        raise BadInputError(f"{text[:40]!r} is not mL or µL", Reason.UNIT_UNCLEAR)
    if unit and scales[unit] != scales[own]:
        raise BadInputError(
            f"{text!r} is not the unit in the volume's heading", Reason.UNIT_UNCLEAR
        )
    return own


def read_basis(text: str, is_unit: bool = False) -> str:
    """Under a heading such as `Unit`, a bare mL could as well be the volume's."""
    if key(text) not in headings.BASES or (is_unit and key(text) == "ml" and "/" not in text):
        raise BadInputError(
            f"{text[:40]!r} is not a result's unit: choose from {', '.join(UNITS.values())}",
            Reason.BASIS_INVALID,
        )
    return headings.BASES[key(text)]


def read_limit(text: str, name: str, basis: str) -> tuple[float, str]:
    """The number, and the basis that the cell or else its heading gives."""
    _refuse_lost_superscript(text)
    if name != "minimum" and key(text) in NO_GROWTH:
        return 0, basis
    bare = _BOUND.get(name, _BOUND["maximum"]).sub("", text)
    if bare.startswith(("<", ">")):
        raise BadInputError(
            f"{text[:40]!r} is not a limit here, where a result equal to it passes: "
            "write the last number that passes",
            Reason.LIMIT_INVALID,
        )
    number, unit = _parts(bare)
    per = read_basis(unit) if key(unit) not in ("", "cfu") else basis
    if basis and per != basis:
        raise BadInputError(f"{text[:40]!r} has another unit than its heading", Reason.UNIT_UNCLEAR)
    return float(read_number(number)), per
