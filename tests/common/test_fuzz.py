"""Whatever our parsers are given, they read it or refuse it with a message."""

import io
import zipfile
from contextlib import suppress
from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from platecount.v1.plates_pb2 import SubmitPlateRequest
from platecount_common.cfu import methods
from platecount_common.cfu.quantities import (
    dilution_text,
    read_count,
    read_dilution,
    read_number,
    read_whole,
)
from platecount_common.errors import BadInputError
from platecount_common.rpc.value_limit import MOST_VALUES, check_binary
from platecount_common.tables.writing import workbook
from platecount_gateway.lims.intake.worklist import COLUMNS, read_worklist

many = settings(max_examples=200)


def pieces(parts, most=6):
    """Runs of a format's own words reach much further into a parser than random letters do."""
    piece = st.sampled_from([" ", *parts.split()]) | st.text(max_size=1)
    return st.lists(piece, max_size=most).map("".join)


NUMBERS = pieces("0 1 2 10 100 99 000 9999999999 . , ' : / in ^ ** e e- - + ( ) x ⁻ ² ⁰ ½ ٣ ① > =")
DATES = pieces("2027 01 13 31 0 9999 0001 99999999999 - / . : T Z Feb AM +24:00 -99 UTC h e5", 9)
WORDS = st.sampled_from(["", "A", "b", "ß", "air", "neat", "#", "=1", '"', "\0", "\r", "TNTC"])
ROWS = [["sample", "dilution", "sampled"], ["A", 0.01, "2027-02-13"], ["B", "-3", ""]]
WORKBOOK = workbook(ROWS[0], ROWS[1:])


@many
@given(NUMBERS)
def test_quantities(text):
    with suppress(BadInputError):
        assert 0 <= float(read_number(text)) < float("inf")
    with suppress(BadInputError):
        assert 0 <= read_whole(text) <= 10**7
    with suppress(BadInputError):
        assert 0 <= read_count(text)[0] <= 10**7
    with suppress(BadInputError):
        assert 0 < (dilution := read_dilution(text)) <= 1
        assert read_dilution(dilution_text(dilution)) == dilution


@given(st.integers(1, 15), st.integers(0, 10**6))
def test_a_long_number_is_never_read_by_its_start_alone(power, tail):
    text = f"1:{10**power}{' ' * 70}{tail}"
    with suppress(BadInputError):
        assert read_dilution(text) == Fraction(1, int(f"{10**power}{tail}"))


@many
@given(
    st.lists(st.sampled_from(sorted(COLUMNS)), max_size=3, unique=True),
    st.lists(st.lists(NUMBERS | WORDS | DATES, min_size=3, max_size=3), min_size=1, max_size=3),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_worklists(columns, rows, separator, encoding):
    lines = [["sample", *columns], *(["S", *row[: len(columns)]] for row in rows)]
    text = "\n".join(separator.join(line) for line in lines)
    with suppress(BadInputError):
        assert read_worklist(text.encode(encoding, "replace"))


@many
@given(DATES, st.sampled_from(["", "Asia/Tokyo"]))
def test_dates(text, zone):
    with suppress(BadInputError):
        assert read_worklist(f"sample;sampled\nA;{text}".encode(errors="replace"), time_zone=zone)


def damaged(content, data):
    start = data.draw(st.integers(0, len(content)))
    new = data.draw(st.binary(max_size=3) | st.sampled_from([b"9" * 12, b"-1", b"x", b'"']))
    return content[:start] + new + content[start + data.draw(st.integers(0, 3)) :]


@settings(max_examples=100)
@given(st.data())
def test_damaged_archives(data):
    with suppress(BadInputError):
        assert read_worklist(damaged(WORKBOOK, data))


@settings(max_examples=150)
@given(st.data(), st.sampled_from(["sheet1.xml", "workbook.xml", "styles.xml", "Types].xml"]))
def test_damaged_workbooks(data, part):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as whole, zipfile.ZipFile(file, "w") as copy:
        for name in whole.namelist():
            content = whole.read(name)
            copy.writestr(name, damaged(content, data) if name.endswith(part) else content)
    with suppress(BadInputError):
        assert read_worklist(file.getvalue())


PLAIN = "0 1 -1 300 0.5 1e400 nan true 2027-01-01 '' 'g' 'A' 'direct' '../pooled' [[1,2,3]]"
VALUES = st.recursive(
    st.sampled_from([*PLAIN.split(), "9" * 30, "9" * 5000]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.tuples(st.sampled_from(["A", "air", "other"]), inner).map(
            lambda pair: "{{ {} = {} }}".format(*pair)
        )
    ),
    max_leaves=4,
)


@many
@given(st.dictionaries(st.sampled_from(sorted(methods.Method.model_fields)), VALUES, max_size=2))
def test_method_fields(fields):
    lines = {"name": "'mine'", "based_on": "'pooled'"} | fields
    with suppress(BadInputError):
        method = methods.parse_method("\n".join(f"{key} = {v}" for key, v in lines.items()))
        assert methods.Method.model_validate_json(method.model_dump_json()) == method


@many
@given(st.data(), st.sampled_from(methods.built_in_names()))
def test_damaged_method_files(data, name):
    text = damaged(methods.built_in_text(name).encode(), data).decode(errors="replace")
    with suppress(BadInputError):
        assert methods.parse_method(text).low >= 1


@many
@given(st.binary(max_size=60))
def test_the_values_of_any_bytes_can_be_counted(tail):
    padding = SubmitPlateRequest(reading={"content": bytes(MOST_VALUES)}).SerializeToString()
    check_binary(padding, SubmitPlateRequest.DESCRIPTOR)
    with suppress(BadInputError):
        check_binary(padding + tail, SubmitPlateRequest.DESCRIPTOR)
