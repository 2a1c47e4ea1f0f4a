import io
import json
from datetime import time

import openpyxl
import pytest

from platecount.api.cfu import cfu_table, load_method
from platecount_common.cfu.series import Basis
from platecount_common.errors import BadInputError
from tests.support import run

CLEAN = "sample,dilution,volume_ml,count\nCrème,1e-2,1,168\nCrème,1e-3,1,14\nB,1e-1,0.1,TNTC\n"


def results(content):
    return [
        (name, each.results[0].text)
        for name, each in cfu_table(content, load_method("iso-7218-2007"), Basis())
    ]


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in ([None, "Counts"], [], [None, "Sample", "Dilution", "Volume (mL)", "Count"], *rows):
        sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_json_keeps_the_contract(tmp_path):
    (tmp_path / "counts.csv").write_text(CLEAN, "utf-8")
    (tmp_path / "own.toml").write_text('name = "own"\nbased_on = "iso-7218-2007"\nbasis = "g"')
    done = run(
        "cfu", "counts.csv", "--method", "own.toml", "--json", "--limit", "20000", cwd=tmp_path
    )
    first, second = map(json.loads, done.stdout.splitlines())
    assert [
        first[key] for key in ("sample", "comparator", "value", "estimated", "unit", "verdict")
    ] == ["Crème", "=", 17000, False, "CFU/g", "pass"]
    assert first["interval"]["low"] < first["value"] < first["interval"]["high"]
    assert (second["comparator"], second["value"], second["verdict"]) == (">", 30000, "fail")


@pytest.mark.parametrize(
    "content",
    [
        "sep=;\r\nSAMPLE;Dilution;Volume (mL);COUNT\r\n;;;\r\n"
        "Crème;0,01;1;168\r\ncrème ;1:1.000;1,0;14\r\nB;-1;0,1;>300\r\n".encode("cp1252"),
        ("Week 2, bench 1\n\n" + CLEAN.replace(",", "\t")).encode("utf-16"),
        CLEAN.replace(",", ", ").replace("\n", "\r").encode("utf-8-sig"),
        f"{CLEAN}\nTotal,,,182\n".encode(),
        workbook(
            [None, "Crème", 0.01, 1, 168],
            [],
            [None, "Crème", "10⁻³", 1.0, 14.0],
            [None, "B", "1/10", 0.1, "tntc"],
        ),
    ],
    ids=["semicolons", "unicode text", "spaces", "total", "workbook"],
)
def test_a_table_as_people_save_it_gives_the_clean_result(content):
    assert results(content) == results(CLEAN.encode())


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"sample,dilution,count\nA,1,5", "lacks volume_ml"),
        (CLEAN.replace("1e-2", "0,01").encode(), "line 2 has more cells"),
        (CLEAN.replace("168", "lots").encode(), "line 2, count"),
        (CLEAN.replace("B,", ",").encode(), "line 4, sample"),
        (workbook([None, "A", time(1, 10), 1, 5]), "date or a time"),
        (f"{CLEAN}C".encode(), "line 5, dilution"),
        (workbook(), "no rows"),
        (b"PK\x03\x04junk", "not a readable XLSX"),
    ],
)
def test_a_table_that_cannot_be_trusted_names_the_cause(content, words):
    with pytest.raises(BadInputError, match=words):
        results(content)


def test_columns_are_stated_and_nothing_is_dropped_in_silence(tmp_path):
    rows = "Milk,TVC,-2,1000,150,Ann\nMilk,Coliforms,-2,1000,NG,Ann"
    (tmp_path / "t.csv").write_text(f"sample,test,dilution,Menge,count,Analyst\n{rows}")
    assert "'Menge'" in run("cfu", "t.csv", cwd=tmp_path).stderr
    done = run("cfu", "t.csv", "--column", "Menge=volume_ul", "--json", cwd=tmp_path)
    assert [
        (each["sample"], each["test"], each["comparator"], each["value"])
        for each in map(json.loads, done.stdout.splitlines())
    ] == [("Milk", "TVC", "=", 15_000), ("Milk", "Coliforms", "<", 100)]
    assert done.stderr == "No result rests on these columns: 'Analyst'.\n"
