import io

import pypdf
import pytest

from platecount_gateway.reports.typesetting import document, text
from tests.client import file_of
from tests.reports import report_text
from tests.support import plate, unique


def printed(words, width=500):
    content = document("", "", [text(words, width=width)])
    return pypdf.PdfReader(io.BytesIO(content)).pages[0].extract_text()


@pytest.mark.parametrize(
    "name", ["王小明", "陳大文", "髙橋さくら", "김민준", "Пётр", "Γιώργος", "Nguyễn", "გიორგი"]
)
def test_a_name_is_printed_in_a_font_that_the_pdf_carries(admin, name):
    person = admin.person("technician", full_name=name)
    sample = person.new_sample(id=unique(name), product=f"{name} <b>&amp;")
    person.by_hand(sample, 20)
    person.sign(sample, "reviewed")
    words, report = report_text(person, sample), person.GetReport(sample_id=sample)
    assert (words.count(name), "<b>&amp;" in words, "U+" in words) == (3, True, False)
    assert report["name"] == f"{sample}.pdf"
    (page,) = pypdf.PdfReader(io.BytesIO(file_of(report))).pages
    fonts = [font.get_object() for font in page["/Resources"]["/Font"].values()]
    assert all(
        "/FontFile2" in f["/FontDescriptor"] for f in fonts if f["/BaseFont"] != "/Helvetica"
    )


def test_hebrew_and_arabic_run_from_right_to_left_and_their_lines_from_the_top():
    assert text("שרה כהן").getPlainText() == "ןהכ הרש"
    assert text("שרה כהן", width=20).getPlainText() == "הרשןהכ"
    assert text("عمر").getPlainText() == "\ufeae\ufee4\ufecb"
    assert "\u200c" not in text("علی\u200cپور").getPlainText()
    assert "U+" not in printed("علی پژوهش واحد اثنان أربعة")


def test_a_character_that_no_font_has_is_shown_by_its_code():
    assert "a[U+1F9EB]b" in printed("a\U0001f9ebb")


def test_a_report_shows_a_plates_flags(technician):
    sample = technician.new_sample()
    technician.by_photo(sample, plate())
    flags = technician.by_photo(sample, plate(side=300))["readings"][0]["flags"]
    assert flags
    assert f"flagged: {', '.join(flags).replace('_', ' ')}" in report_text(technician, sample)


def test_a_report_tells_of_its_own_sample_alone(technician):
    first, second, third = (technician.new_sample() for _ in range(3))
    moved = technician.by_hand(first, 41, "1:10")

    def change(sample, count, reason):
        technician.change("OverrideCount", moved, hand_count={"count": count}, reason=reason)
        place = {"sample_id": sample, "dilution": "1:1000"}
        technician.change("PlacePlate", moved, place=place, reason=f"is {sample}, not {first}")

    change(second, 4242, "earlier")
    change(third, 4343, "later")
    reports = {name: report_text(technician, name) for name in (first, second, third)}
    for name, words in reports.items():
        assert [other for other in reports if other in words] == [name]
    assert [part in reports[first] for part in ("4242", "earlier", "4343", "later", "1:1000")] == [
        *(True, True),
        *(False, False, False),
    ]
    assert "moved to another sample: 1:10," in reports[first]
    assert all(
        part in reports[third] for part in ("before the plate came here", "earlier", "later")
    )
    trail = technician.ListAuditEvents(sample_id=first)["events"]
    assert "later" not in [event["reason"] for event in trail]
    technician.change("PlacePlate", moved, place={"sample_id": first}, reason="back")
    assert "later" in report_text(technician, first)
