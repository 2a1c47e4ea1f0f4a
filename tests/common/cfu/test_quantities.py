from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from platecount_common.cfu.quantities import dilution_text, read_count, read_dilution, read_number
from platecount_common.errors import BadInputError
from tests.refusals import refused


@pytest.mark.parametrize(
    "text", ["", "2", "1:0", "10:1", "-40", "1e-999999999", "10 0", "2027-01-10"]
)
def test_a_doubtful_dilution_is_refused(text):
    with refused("DILUTION_UNREADABLE"):
        read_dilution(text)


@pytest.mark.parametrize("text", ["10e-2", "10E2", "1,000"])
def test_a_dilution_that_could_be_either_of_two_numbers_is_refused(text):
    with refused("NUMBER_UNREADABLE"):
        read_dilution(text)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("168", (168, "")),
        ("168.0", (168, "")),
        ("1,193", (1193, "")),
        ("1 193", (1193, "")),
        ("tntc", (0, "too_numerous")),
        ("> 300", (300, "too_numerous")),
        ("", (0, "missing")),
        *((text, (0, "")) for text in ("NG", "ND", "n.d.", "No growth", "<1")),
        ("45 CFU", (45, "")),
        ("TNTC (>250)", (250, "too_numerous")),
    ],
)
def test_counts(text, read):
    assert read_count(text) == read


@pytest.mark.parametrize(
    "text", ["12.5", "-3", "<10", "many", "120.000", "=5", "45 52", "4_5", "45²", "1, 193", "n/a"]
)
def test_a_doubtful_count_is_refused(text):
    with refused("NUMBER_UNREADABLE" if text == "120.000" else "COUNT_UNREADABLE"):
        read_count(text)


@settings(max_examples=400)
@given(st.text("0123456789.,:/^-e⁻²x> ", max_size=10))
def test_any_text_is_read_or_refused(text):
    for reader in (read_count, read_number):
        with suppress(BadInputError):
            reader(text)
    with suppress(BadInputError):
        dilution = read_dilution(text)
        assert 0 < dilution <= 1
        assert Fraction(dilution_text(dilution).replace(":", "/")) == dilution
