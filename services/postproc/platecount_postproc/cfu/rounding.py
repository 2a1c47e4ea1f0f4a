"""Rounds a result once, and writes it out."""

import math
from decimal import Decimal
from fractions import Fraction

from platecount_common.cfu.methods import Method

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
SCIENTIFIC_FROM = 100
FEWEST_FIGURES = 2


def to_whole(value: Fraction) -> int:
    """Half up."""
    return math.floor(value + Fraction(1, 2))


def _exponent(value: Fraction) -> int:
    guess = len(str(value.numerator)) - len(str(value.denominator))
    return guess if value >= Fraction(10) ** guess else guess - 1


def rounded(value: Fraction, method: Method) -> Fraction:
    """To the method's figures. With none, to a whole number unless that leaves fewer than two."""
    if not value:
        return value
    step = Fraction(10) ** (_exponent(value) + 1 - (method.figures or FEWEST_FIGURES))
    step = step if method.figures else min(step, Fraction(1))
    steps = round(value / step) if method.rounding == "half-even" else to_whole(value / step)
    return steps * step


def written(value: Fraction, method: Method, bound: bool) -> str:
    """A measured value keeps its significant zeros. A bound has none."""
    number = Decimal(value.numerator) / value.denominator
    if method.notation == "plain" or value < SCIENTIFIC_FROM or not method.figures:
        return f"{number.normalize():,f}"
    leading = number.scaleb(-_exponent(value)).normalize()
    figures = f"{leading:f}" if bound else f"{leading:.{method.figures - 1}f}"
    return f"{figures} \u00d7 10{str(_exponent(value)).translate(SUPERSCRIPTS)}"
