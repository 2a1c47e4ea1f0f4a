"""Count tables as laboratories keep them give the right results, or name the cause."""

import unicodedata
from datetime import date, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import platecount
from platecount.api.cfu import cfu_table
from platecount_common.cfu.methods import built_in, parse_method
from platecount_common.cfu.series import Basis, Limit
from platecount_common.errors import BadInputError
from tests import refusals
from tests.tables import ods, xls, xlsx

HEAD = "sample,dilution,volume_ml,count"
HEADINGS = HEAD.split(",")


def read(table, method=None, basis="", limit=None, **columns):
    content = table.encode() if isinstance(table, str) else table
    return cfu_table(content, method, Basis(basis), (Limit(maximum=limit),), columns=columns)


def values(table, **more):
    return {title: each.results[0].value for title, each in read(table, **more)}


def refused(table, reason, *named, **more):
    with refusals.refused(reason, *named):
        read(table, **more)


@pytest.mark.parametrize(
    "heading",
    ["test", "Analysis", "Medium", "Agar", "Day", "date", "Time (h)", "Sampled", "Organism", "Lot"],
)
def test_rows_that_differ_in_what_was_tested_are_never_pooled(heading):
    rows = "Milk,-2,1,150,1\nMilk,-3,1,16,1\nMilk,-2,1,0,2\nMilk,-3,1,0,2"
    results = {t: each.results[0] for t, each in read(f"{HEAD},{heading}\n{rows}", limit=10_000)}
    assert {t: (r.comparator, r.value, r.verdict) for t, r in results.items()} == {
        "Milk (1)": ("=", 15_000, "fail"),
        "Milk (2)": ("<", 100, "pass"),
    }


def test_each_day_has_its_result_and_a_day_written_once_holds_for_the_sample():
    rows = "T,-2,1,110,2026-03-01\nT,-2,1,85,2026-03-02\nU,-2,1,168,2026-03-01\nU,-3,1,14,"
    assert values(f"{HEAD},date\n{rows}") == {
        "T (2026-03-01)": 11_000,
        "T (2026-03-02)": 8500,
        "U (2026-03-01)": 17_000,
    }


@pytest.mark.parametrize("heading", ["test", "Medium"])
def test_a_test_written_once_a_block_is_not_guessed(heading):
    rows = "A,-2,1,150,TVC\nA,-3,1,16,\nA,-2,1,0,VRB\nA,-3,1,0,"
    refused(f"{HEAD},{heading}\n{rows}", "ROWS_DISAGREE", f"line 3, {heading}")


@pytest.mark.parametrize("heading", ["Nährboden", "Plate", "Customer", "ID", "Source"])
def test_an_unfamiliar_column_that_differs_within_a_result_must_be_explained(heading):
    table = f"{HEAD},{heading}\nA,-2,1,100,PCA\nA,-2,1,80,VRB"
    refused(table, "ROWS_DISAGREE", f"line 3, {heading}")
    assert values(table, **{heading: "test"}) == {"A (PCA)": 10_000, "A (VRB)": 8000}
    assert values(table, **{heading: "note"}) == {"A": 9000}


@pytest.mark.parametrize(
    "headings",
    [
        "Count,Count 2",
        "count,count",
        "Count 1,Count 2",
        "Plate A,Plate B",
        "CFU_1,CFU_2",
        "Rep 1 (CFU),Rep 2 (CFU)",
        "Colonies plate 1,Colonies plate 2",
    ],
)
def test_a_second_count_is_a_replicate(headings):
    assert values(f"sample,dilution,volume_ml,{headings}\nA,-2,1,90,130") == {"A": 11_000}


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Recount", "130"),
        ("Duplicate", "130"),
        ("CFU", "9000"),
        ("Count 48 h", "130"),
        ("Pre-dilution", "1:10"),
        ("Faktor", "10"),
        ("Multiply by", "10"),
        ("Weight (g)", "25"),
        ("Einwaage", "10 g in 90 mL"),
        ("Status", "spreader"),
        ("Exclude", "x"),
        ("Limit (log CFU/g)", "4"),
        ("Target", "1000"),
        ("Customer norm", "1e3"),
        ("", "130"),
    ],
)
def test_a_column_that_could_change_a_result_is_never_dropped(heading, cell):
    table = f"{HEAD},{heading}\nA,-2,1,90,{cell}"
    name = heading or "column E"
    refused(table, "COLUMN_REPEATED" if heading == "CFU" else "COLUMN_NOT_UNDERSTOOD", repr(name))
    assert values(table, **{name: "note"}) == {"A": 9000}
    assert values(f"{HEAD},{heading} (note)\nA,-2,1,90,{cell}") == {"A": 9000}


def test_what_no_result_rests_on_is_named():
    table = read(
        f"Week 2\n,{HEAD},Plate no,Analyst,Order no,CFU/g,Notes,Empty\n"
        "0,A,-2,1,168,1,Ann,77,16800,faint\n# redone\n1,A,-3,1,14,2,Ben,77,14000\n,Total,,,182"
    )
    assert [each.results[0].value for _, each in table] == [17_000]
    assert table.notes == [
        "Line 1 is passed over: 'Week 2'.",
        "Line 4 is passed over: '# redone'.",
        "Line 6 is a row of totals, and is passed over.",
        "No result rests on these columns: 'column A', 'Plate no', 'Analyst', 'Order no', "
        "'CFU/g', 'Notes'.",
    ]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Volume (µL)", "50"),
        ("Volume (μl)", "50"),
        ("Plated (uL)", "50"),
        ("uL plated", "50"),
        ("vol_ul", "50"),
        ("Inoculum [mL]", "0.05"),
        ("Volume in ml", "0.05"),
        ("Volume", "50 µL"),
        ("volume_ml", "50uL"),
        ("Volume (µL)", "0.05 mL"),
        ("Volume,Unit", "50,µL"),
    ],
)
def test_a_volume_is_read_with_its_unit(heading, cell):
    assert values(f"Sample ID,Dil.,{heading},Colonies\nA,-2,{cell},100") == {"A": 200_000}


def test_units_may_have_a_line_of_their_own_and_a_name_its_spellings():
    table = "sample,dilution,volume,count\n,-,µL,CFU\nA1,-2,100,168\n\uff41\uff11,-3,100,14"
    assert values(table) == {"A1": 170_000}


def test_a_large_volume_needs_its_unit_unless_it_was_filtered():
    table = "sample,dilution,Volume,count\nA,1,100,50"
    refused(table, "UNIT_UNCLEAR", "line 2, Volume")
    assert values(table, method=built_in("iso-8199")) == {"A": 50}
    refused(table.replace("100", "10 L"), "UNIT_UNCLEAR", "litres")
    assert values(table.replace("100", "1 L"), method=built_in("iso-8199")) == {"A": 5}


def test_a_stated_column_keeps_the_unit_of_its_heading():
    table = "Probe,Verdünnung,Menge (µL),KBE\nA,-2,100,150"
    refused(table, "COLUMN_MISSING", "lacks sample", "'Probe'")
    columns = {"probe": "sample", "Verdünnung": "dilution", "KBE": "count"}
    assert values(table, **columns, **{"Menge (µL)": "volume"}) == {"A": 150_000}
    refused(table, "COLUMN_MEANING_INVALID", "Menge", **columns, **{"Menge (µL)": "volume_ml"})
    refused(table, "COLUMN_MISSING", "'menge'", **columns, Menge="volume")
    refused(table, "COLUMN_MEANING_INVALID", "'size'", **columns, **{"Menge (µL)": "size"})


def test_a_heading_may_say_that_dilutions_are_exponents():
    rows = "volume_ml,count\nA,0,1,TNTC\nA,1,1,100"
    assert values(f"sample,Dilution (10^-x),{rows}") == {"A": 1000}
    refused(f"sample,dilution,{rows}", "DILUTION_UNREADABLE")


@pytest.mark.parametrize(
    "cell",
    ["0.111111111", "0.736111111", "0.0486", "0.11", "2:40", "01:10", "17:40:00", "10-Feb",
     "Jan-00", "2027-01-10", "10/02/2027", "46032", "1:10:00 AM"],
)  # fmt: skip
def test_a_dilution_that_became_a_time_or_a_date_is_refused_as_that(cell):
    refused(f"{HEAD}\nA,{cell},1,168", "DILUTION_IS_DATE", "line 2, dilution")


@pytest.mark.parametrize("cell", [time(2, 40), timedelta(minutes=10_060), date(2027, 1, 10)])
def test_so_is_a_workbooks_own_time_or_date(cell):
    refused(xlsx([HEADINGS, ["A", cell, 1, 168]]), "DILUTION_IS_DATE", "line 2, dilution")


@pytest.mark.parametrize("cell", ["45 52", "120,130", "120, 130", "120 130", "45/52", "45\n52"])
def test_two_counts_in_a_cell_are_refused(cell):
    refused(f'{HEAD}\nA,-2,1,"{cell}"', "COUNT_UNREADABLE", "line 2, count")


@pytest.mark.parametrize(
    "totals",
    ["Total,0.12,3,246", "TOTAL:,,,246", "Sum,0.1,1,246", "Total,,,", ",Total,,246",
     "Average,0.01,1,82", "#103,Mean,,64", "#103 Total,,,64", "Grand total,0.12,,"],
)  # fmt: skip
def test_a_row_of_totals_is_no_sample(totals):
    rows = "#101,0.01,1,168\n102,0.01,1,14\n#103,0.1,1,64"
    assert list(values(f"{HEAD}\n{rows}\n{totals}")) == ["#101", "102", "#103"]


def test_a_row_that_may_be_totals_is_refused():
    refused(f"{HEAD}\nA,-1,1,20\nTotal,-2,1,30", "TABLE_LAYOUT_INVALID", "line 3")
    refused(f"{HEAD}\nA,0.01,1,20\nB,0.01,1,30\nTotaal,0.02,2,50", "TABLE_LAYOUT_INVALID", "line 4")


def test_a_count_is_not_taken_for_a_replicates_number():
    refused(f"{HEAD},Replicate\nA,-2,1,90,130", "CELL_INVALID", "line 2, Replicate")


@pytest.mark.parametrize("save", [xlsx, xls, ods])
def test_merged_cells_are_read(save):
    rows = [
        ["Counts", None, None, None, None, None],
        ["Sample", None, "Dilution", "Volume (mL)", "Count", None],
        [None, None, None, None, "A", "B"],
        ["Pâté", None, 0.01, 1, 160, 176],
        [None, None, 0.001, None, 13, 15],
    ]
    merges = [(0, 0, 0, 5), (1, 2, 0, 1), (1, 2, 2, 2), (1, 2, 3, 3), (1, 1, 4, 5)]
    assert values(save(rows, [*merges, (3, 4, 0, 1), (3, 4, 3, 3)])) == {"Pâté": 17_000}
    rows = [HEADINGS, ["A", 0.01, 1, 168], ["A", 0.01, 1, None]]
    refused(save(rows, [(1, 2, 3, 3)]), "CELL_INVALID", "line 3, count")


RAISED = [
    [*HEADINGS, "Limit"],
    ["A", ("10", "0"), 1, 40, ("10", "2")],
    ["B", ("10", "-1"), 1, 15, ("1 x 10", "2")],
]


@pytest.mark.parametrize("save", [xlsx, ods])
def test_an_exponent_set_as_a_superscript_is_read(save):
    results = [each.results[0] for _, each in read(save(RAISED))]
    assert [(each.value, each.verdict) for each in results] == [(40, "pass"), (150, "fail")]


def test_where_a_superscript_cannot_be_seen_the_cell_is_refused():
    refused(xls(RAISED), "SUPERSCRIPT_LOST", "line 2")
    assert values(xls([HEADINGS, ["101", ("10", "-1"), 1, "105"]])) == {"101": 1100}


@pytest.mark.parametrize("cell", ["=10*10", "#DIV/0!"])
def test_a_formula_with_no_value_is_not_an_empty_cell(cell):
    refused(
        xlsx([[*HEADINGS, "limit"], ["A", 1, 1, 5, cell]]), "NUMBER_UNREADABLE", "line 2, limit"
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "name", ["Pâté", "Bœuf haché", "Niño", "Città", "Süßrahm", "Limões 4°C", "Chef\u2019s", "25 m³"]
)
def test_western_names_are_read_however_they_were_saved(name, encoding):
    table = f"sample;dilution;Volume (µL);count\r\n{name};-2;1000;160\r\n"
    assert values(table.encode(encoding)) == {name: 16_000}


def test_another_code_page_keeps_its_numbers_and_its_samples_apart():
    table = f"{HEAD}\nМолоко,0.01,1,168\nСыр,0.01,1,20"  # noqa: RUF001
    assert list(values(table.encode("cp1251")).values()) == [17_000, 2000]


def test_bytes_that_are_no_text_are_refused():
    refused(bytes(range(256)), "TABLE_UNREADABLE")


def test_the_table_may_give_each_test_its_method_basis_and_limit():
    table = read(
        f"{HEAD},test,method,Spec\nA,-2,1,150,TVC,,NMT 1e4 CFU/g\nA,1,100,15,E. coli,epa-1103,20"
    )
    assert [
        (each.test, each.method, each.calculation.results[0].unit, result.results[0].verdict)
        for each, (_, result) in zip(table.samples, table, strict=True)
    ] == [
        ("TVC", "iso-7218-2007/2", "CFU/g", "fail"),
        ("E. coli", "epa-1103/2", "CFU/100 mL", "pass"),
    ]


@pytest.mark.parametrize(
    ("column", "option"),
    [
        ("limit\nA,1,1,5,100", {"limit": 10}),
        ("method\nA,1,1,5,pooled", {"method": built_in("usp-61")}),
        ("Max CFU/g\nA,1,1,5,100", {"basis": "ml"}),
    ],
)
def test_an_option_that_the_table_contradicts_is_not_dropped(column, option):
    refused(f"{HEAD},{column}", "CELL_INVALID", "line 2", "option", **option)


def test_classes_and_confirmations_belong_to_one_count():
    method = parse_method('name = "own"\nbased_on = "iso-7218-2007"\n[classes]\npink = []')
    ((_, result),) = read(f"{HEAD},Pink,tested,confirmed\nA,1,1,66,22,8,4", method)
    assert [each.value for each in result.results] == [33, 11]
    refused(f"{HEAD},Count 2,tested,confirmed\nA,1,1,66,60,8,4", "CELL_INVALID", "line 2, tested")
    refused(f"{HEAD},tested,confirmed\nA,1,1,3,8,4", "SERIES_INVALID", "line 2")


def test_a_photo_that_could_not_be_counted_does_not_enter_as_its_number():
    head = f"source,{HEAD},needs_review,flags,unsure_count,whole_plate_count,model_version"
    rows = "a.jpg,A,1,1,3,true,glare confluent,0,3,c5\nb.jpg,B,1,1,20,false,,2,80,c5"
    assert values(f"{head}\n{rows}") == {"A": None, "B": 80}


@given(st.text(st.characters(categories=["L"]), min_size=1, max_size=12), st.integers(2, 999))
def test_whatever_its_heading_a_column_of_numbers_is_read_named_or_refused(heading, number):
    heading = unicodedata.normalize("NFC", heading)
    try:
        table = read(f"{HEAD},{heading}\nA,-2,1,90,{number}")
    except BadInputError as error:
        assert heading in str(error)
    else:
        assert table.columns[heading] != "note" or repr(heading) in table.notes[0]


def test_python_reads_a_file(tmp_path):
    (tmp_path / "t.csv").write_text("sample,dilution,Menge,count\nA,-2,100,150")
    table = platecount.cfu(tmp_path / "t.csv", basis="g", limit=1e5, columns={"Menge": "volume_ul"})
    total = table.samples[0].calculation.results[0]
    assert (total.value, total.unit, total.verdict) == (150_000, "CFU/g", "fail")
    assert table.columns["Menge"] == "volume_ul"
