"""A worklist's volume, dilution, limit and date are read from it, or it is refused."""

from datetime import UTC, date

import pytest

from platecount_common.errors import BadInputError
from platecount_gateway.lims.intake.worklist import read_worklist
from tests.refusals import refused
from tests.support import unique
from tests.tables import ods, xls

ISO = "iso-7218-2007"


def result_of_150(client, content, **more):
    (sample,) = client.ImportWorklist(content=content, method=ISO, **more)["sample_ids"]
    place = client.test_of(sample)["planned"][0]
    place = {"sample_id": sample, "dilution": place["dilution"], "volume_ml": place["volume_ml"]}
    client.SubmitPlate(place=place, reading={"hand_count": {"count": 150}})
    total = client.test_of(sample)["results"][0]
    return total["value"], total["unit"], total["verdict"]


@pytest.mark.parametrize(
    ("headings", "cells", "result"),
    [
        ("Dilution,Inoculum (mL),Limit", "1e-2,0.1,100000", (150_000, "CFU/mL", "fail")),
        ("Dilution,Volume (µL),Limit", "1e-2,100,100000", (150_000, "CFU/mL", "fail")),
        ("Dilution plated,Volume,Limit", "1e-2,1,1.0E+04", (15_000, "CFU/mL", "fail")),
        ("Method,Volume filtered (mL),Limit", "iso-8199,100,200", (150, "CFU/100 mL", "pass")),
        ("Dilution,Volume,Limit (CFU/g),Unit", "1e-2,1,10000,CFU/g", (15_000, "CFU/g", "fail")),
        ("Dil.,Plated (uL),Max CFU/g", "10⁻²,50 µL,≤ 1 x 10^5", (300_000, "CFU/g", "fail")),
        ("Air volume (m³),Action level (CFU/m³)", "0.5,200", (300, "CFU/m³", "fail")),
        ("Exposure time (h),Alert (CFU/4 h)", "2,200", (300, "CFU/4 h", "alert")),
        ("Area,Suspension (mL),Specification", "25 cm²,1,5 CFU/cm²", (6, "CFU/cm²", "fail")),
        ("Spec,Order no,pH,Comment", "absent,4711,6.8,3 of 5", (150, "CFU/mL", "fail")),
    ],
)
def test_usual_headings_are_read_with_their_units(technician, headings, cells, result):
    content = f"Sample,{headings}\n{unique('W')},{cells}".encode()
    assert result_of_150(technician, content) == result


@pytest.mark.parametrize("save", [xls, ods])
def test_other_workbooks(technician, save):
    content = save([["Sample", "Dilution", "Volume (µL)"], [unique("W"), 0.01, 100]])
    assert result_of_150(technician, content)[0] == 150_000


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("sample,Menge\nA,0.1", "'Menge' is not understood"),
        ("sample,Verdünnung\nA,10^-2", "'Verdünnung' is not understood"),
        ("sample,Grenzwert\nA,100 KBE/g", "'Grenzwert' is not understood"),
        ("sample,Norm\nA,ISO 8199", "'Norm' is not understood"),
        ("sample,Sample volume (mL)\nA,500", "'Sample volume"),
        ("sample,Dilution (%)\nA,1", "'Dilution"),
        ("sample,No. of plates\nA,2", "'No. of plates'"),
        ("sample,Tube no\nA,-2", "'Tube no' is not understood"),
        ("sample,Count\nA,20", "'Count' is not understood"),
        ("sample,Notes\nA,0.1 mL spread", "'Notes' is not understood"),
        ("Volume plated: 0.1 mL\nsample,dilution\nA,-1", "line 1 seems to give the volume"),
        ("sample,volume\nA,100", "could be mL or µL"),
        ("sample,volume_ml\nA,0.1\nB,", "line 3, volume_ml"),
        ("sample,Exposure\nA,4", "minutes or hours"),
        ("sample,limit\nA,<10", "line 2, limit.*equal to it passes"),
        ("sample,limit\nA,10-20", "line 2, limit"),
        ("sample,limit\nA,10e3", "line 2, limit"),
        ("sample,limit\nA,100 CFU/25 g", "line 2, limit"),
        ("sample,Limit (CFU/g),Unit\nA,10,CFU/mL", "per g, but the result is per ml"),
        ("sample,limit,Unit\nA,10,mL", "line 2, Unit"),
        ("sample,test,limit\nA,x,1 CFU/g\nA,y,1 CFU/plate", "one basis"),
        ("sample,dilution\nA,1:9", "diluent or the whole"),
        ("sample,Medium\nA,PCA\nA,VRBA", "line 3, Medium.*not one result"),
        ("sample,date,Time\nA,2027-01-04,08:00\nA,2027-01-04,14:00", "line 3, Time"),
        ("sample,test\nA,TVC\nA,", "line 3, test"),
        ("sample,dilution\nA,-1\n\nsample,volume\nB,0.1", "line 4 starts another table"),
        ("sample,date\nA,Mon 01/02/2027", "day first or month first"),
        ("sample,date\nA,08:30 01/02/2027", "day first or month first"),
        ("sample,date\nA,01 02 2027", "day first or month first"),
        ("sample,date\nA,Tue 2027-02-01", "is a Monday"),
        ("sample,date\nA,46032", "not a whole date"),
        ("sample,date\nA,2027-02-01 08:00 CST", "not one time zone"),
    ],
)
def test_nothing_is_assumed_in_place_of_what_is_not_understood(table, words):
    with pytest.raises(BadInputError, match=words):
        read_worklist(table.encode(), ISO)


def test_a_sample_may_start_with_a_hash():
    samples = read_worklist(b"sample\n#101\n# from the dairy\n102\n#103")
    assert [sample.id for sample in samples] == ["#101", "102", "#103"]


@pytest.mark.parametrize(
    "written", ["Mon 01/02/2027", "08:30 1-2-27", "01 02 2027", "2027-02-01", "Mon 2027/02/01"]
)
def test_the_stated_order_holds_wherever_the_date_stands(written):
    (sample,) = read_worklist(f"sample,date\nY,{written}".encode(), ISO, "day-first", "UTC")
    assert sample.sample_time.ToDatetime(UTC).date() == date(2027, 2, 1)


def test_tests_keep_their_own_basis_and_medium():
    (sample,) = read_worklist(
        b"Sample ID,Sample name,test,method,Medium,limit\n"
        b"W,Tap,TVC,iso-7218-2007,YEA,100 CFU/mL\nW,Tap,E. coli,iso-8199,CCA,0 CFU/100 mL"
    )
    assert (sample.id, sample.basis.kind) == ("W", "")
    assert dict(sample.fields) == {"Sample name": "Tap", "Medium": "YEA; CCA"}


def test_a_preview_shows_each_column_and_stores_nothing(technician):
    name = unique("W")
    content = f"Week 2\nProbe;Dil.;Menge;Kunde\n{name};-2;100;Dairy".encode()

    def preview(**columns):
        reply = technician.ImportWorklist(
            content=content, method=ISO, columns=columns, validate_only=True
        )
        return reply, [(each["heading"], each["meaning"]) for each in reply["columns"]]

    reply, columns = preview()
    assert "lacks sample" in reply["problem"] and ("Probe", "") in columns
    reply, columns = preview(Probe="sample")
    assert columns == [("Probe", "sample"), ("Dil.", "dilution"), ("Menge", ""), ("Kunde", "note")]
    assert "'Menge' is not understood" in reply["problem"] and "volume_ul" in reply["meanings"]
    stated = {"Probe": "sample", "Menge": "volume_ul"}
    reply, _ = preview(**stated)
    assert (reply["problem"], reply["planned_plates"]) == ("", 1)
    assert reply["notes"] == ["Line 1 is passed over: 'Week 2'."]
    assert reply["samples"][0]["tests"][0]["planned"][0]["volume_ml"] == 0.1
    with refused("RECORD_NOT_FOUND"):
        technician.GetSample(sample_id=name)
    assert result_of_150(technician, content, columns=stated)[0] == 150_000
    assert "already recorded" in preview(**stated, Kunde="product")[0]["problem"]
