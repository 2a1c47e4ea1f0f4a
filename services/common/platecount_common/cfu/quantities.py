"""Reads dilutions, amounts and counts as people write them, into exact fractions."""

import re
import unicodedata
from fractions import Fraction
from functools import lru_cache

from platecount_common.errors import BadInputError
from platecount_common.reasons import Reason

MOST_COLONIES = 10_000_000
LONGEST = 60
WEAKEST_DILUTION = Fraction(1, 10**15)
MOST_GROUPED_COUNT = 9999
UNDILUTED = {"neat", "undiluted", "undil", "direct"}
NO_GROWTH = {"ng", "nogrowth", "nd", "notdetected", "nonedetected", "nocolonies", "nil", "absent"}
CONDITIONS = {
    "tntc": "too_numerous", "toonumeroustocount": "too_numerous", "toonumerous": "too_numerous",
    "tmtc": "too_numerous", "confluent": "too_numerous", "overgrown": "too_numerous",
    "tnc": "too_numerous", "lawn": "too_numerous",
    "spreader": "spreader", "spr": "spreader", "spreaders": "spreader",
    "accident": "accident", "labaccident": "accident", "la": "accident",
    "": "missing", "missing": "missing",
}  # fmt: skip
_DECIMAL = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'\u2019])\d{3}(\1\d{3})*")


def _tidy(text: str) -> str:
    if len(text := text.strip()) > LONGEST:
        raise BadInputError(
            f"{text[:40]!r} goes on for over {LONGEST} characters", Reason.NUMBER_UNREADABLE
        )
    text = re.sub(r"\^?([⁰¹²³⁴-⁹⁻⁺]+)", r"^\1", re.sub("(?<=10)-(?=[¹²³⁴-⁹])", "⁻", text))
    text = unicodedata.normalize("NFKC", text).casefold().removeprefix("'")
    # A gap between digits is kept as a mark of thousands, so that 45 52 is no number.
    text = re.sub(r"(?<=\d) (?=\d)", "'", text)
    text = re.sub(r"(?<=\d)([.,]?[\s_]+|[\s_]+[.,][\s_]*)(?=\d)", "|", text)
    return re.sub(r"[\s_]", "", re.sub("[\u2010-\u2015\u2212]", "-", text))


def _number(text: str, whole: bool = False) -> Fraction | None:
    """`whole` says that fractions make no sense here, which settles what 1,250 means."""
    if grouped := _GROUPED.fullmatch(text):
        plain = re.sub(r"\D", "", text)
        if whole or grouped[2] or grouped[1] not in ".,":
            return Fraction(plain)
        decimal = f"{float(text.replace(',', '.')):g}"
        raise BadInputError(
            f"{text!r} could mean {plain} or {decimal}: write one of those",
            Reason.NUMBER_UNREADABLE,
        )
    if power := re.fullmatch(r"10e([+-]?\d+)", text):
        raise BadInputError(
            f"{text!r} is read differently by people and programs: write 1e{power[1]}",
            Reason.NUMBER_UNREADABLE,
        )
    return Fraction(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else None


def read_number(text: str) -> Fraction:
    """Zero or more. It may be a power of ten."""
    tidy = _tidy(text)
    if (value := _power(tidy) or _number(tidy)) is None:
        raise BadInputError(f"{text[:40]!r} is not a number", Reason.NUMBER_UNREADABLE)
    return value


def read_whole(text: str) -> int:
    if (number := read_number(text)).denominator != 1 or number > MOST_COLONIES:
        raise BadInputError(
            f"{text[:40]!r} is not a whole number up to {MOST_COLONIES:,}", Reason.NUMBER_UNREADABLE
        )
    return int(number)


def _power(text: str) -> Fraction | None:
    power = re.fullmatch(r"(?:([\d.,]+)[x*\u00d7\u00b7])?10(?:\^|\*\*)\(?([+-]?\d{1,2})\)?", text)
    factor = _number(power[1] or "1") if power else None
    return factor * Fraction(10) ** int(power[2]) if power and factor else None


@lru_cache(maxsize=1024)
def read_dilution(text: str) -> Fraction:
    """The share of the sample in what was plated: 1/100 for 10^-2."""
    tidy = _tidy(text)
    value: Fraction | None
    if tidy in UNDILUTED:
        value = Fraction(1)
    elif exponent := re.fullmatch(r"(-\d{1,2}|0)(?:[.,]0)?", tidy):
        value = Fraction(10) ** int(exponent[1])
    elif ratio := re.fullmatch(r"(\d+)(?::|/|in)([\d.,']+)", tidy):
        parts = _number(ratio[2], whole=True)
        value = int(ratio[1]) / parts if parts else None
    elif fold := re.fullmatch(r"x(\d+)|(\d+)(?:x|-?fold)", tidy.replace("\u00d7", "x")):
        value = Fraction(1, parts) if (parts := Fraction(fold[1] or fold[2])) else None
    else:
        # Only a dilution is written 10-2. Elsewhere that is a range.
        value = _power(re.sub(r"(?<![\d.,])10-", "10^-", tidy)) or _number(tidy)
        if value and value > 1:
            # 100 can only be the factor, but 2 could be 1:2 or 10^-2, and 10 is always tenfold.
            value = 1 / value if re.fullmatch("10+", str(value)) else None
    if not value or not WEAKEST_DILUTION <= value <= 1:
        raise BadInputError(
            f"{text[:40]!r} is not a dilution: write it as 1e-2, 10^-2, 1:100, 0.01 or -2",
            Reason.DILUTION_UNREADABLE,
        )
    return value


def dilution_text(dilution: Fraction) -> str:
    """The one spelling that records use: a ratio is exact for any dilution."""
    return f"{dilution.numerator}:{dilution.denominator}"


@lru_cache(maxsize=1024)
def read_count(text: str) -> tuple[int, str]:
    """The count and the plate's condition. A too-numerous plate's count is its least, or 0."""
    tidy = _tidy(text).rstrip(".")
    if (word := tidy.replace(".", "")) in CONDITIONS:
        return 0, CONDITIONS[word]
    if word in NO_GROWTH or tidy == "<1":
        return 0, ""
    tidy = re.sub(r"(?<=\d)(cfu|colonies)$", "", re.sub(r"^tntc\(?(>\d+)\)?$", r"\1", tidy))
    digits = tidy.lstrip(">=\u2265")
    # 120.000 is as likely a count shown with three decimals as it is a count of 120,000.
    value = _number(digits, whole=not re.fullmatch(r"\d{2,}[.,]000|\d\.000", digits))
    is_large = value and value > MOST_GROUPED_COUNT and _GROUPED.fullmatch(digits)
    if is_large or (value is None and re.fullmatch(r"\d+(['|,;/+&]+\d+)+", digits)):
        raise BadInputError(
            f"{text[:40]!r} is not a count: it could be several, and each needs a row or a column",
            Reason.COUNT_UNREADABLE,
        )
    if value is None or value.denominator != 1 or value > MOST_COLONIES or tidy.startswith("="):
        raise BadInputError(
            f"{text[:40]!r} is not a count: write a whole number, TNTC, >300, spreader or accident",
            Reason.COUNT_UNREADABLE,
        )
    return int(value), "too_numerous" if digits != tidy else ""


def exact(value: float) -> Fraction:
    """The decimal that was meant, not the binary fraction nearest to it."""
    return Fraction(repr(value))
