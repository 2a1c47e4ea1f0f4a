"""Reports for customers: numbered, whole, and never changed."""

import re

import pytest

from tests.client import file_of
from tests.gateway.made_up import Laboratory
from tests.refusals import refused
from tests.reports import pdf_text

LABORATORY = {"name": "Hill <b>Lab</b>", "address": "1 Mill Lane\nTown", "statement": "No. 0042"}


@pytest.fixture
def person(deps):
    person = Laboratory(deps)
    person.UpdateLaboratory(laboratory=LABORATORY)
    return person


def approved(person, count, test=None, **fields):
    sample = person.new_sample(test, **{"customer": "Dairy"} | fields)
    plate = person.by_hand(sample, count)
    person.approve(sample)
    return sample, plate


def words_of(person, report):
    return pdf_text(file_of(person.GetTestReport(number=report["number"])))


def test_a_report_has_what_iso_17025_asks_for(person):
    test = {"limits": [{"maximum": 100}], "start_time": "2026-03-02T08:00:00Z"}
    sample, _ = approved(person, 150, test, receive_time="2026-02-28T23:30:00Z", product="Milk")
    report = person.IssueTestReport(
        sample_ids=[sample], time_zone="Europe/Paris", remarks="Thawed."
    )
    words = words_of(person, report)
    assert re.fullmatch(r"\d{4}-0001", report["number"])
    for part in (
        f"Test report {report['number']}", "Hill <b>Lab</b> 1 Mill Lane Town", "Customer Dairy",
        f"Sample {sample}", "Product: Milk", "Received: 2026-03-01", "Plated on 2026-03-02",
        "Read on", "ISO 7218", "at most 100 fail", "Decision rule",
        "Approved by Test Account", "Thawed.",
        "relate only to the items tested", "No. 0042", "End of report", "Page 1 of 1",
    ):  # fmt: skip
        assert part in words


def test_a_batch_is_one_report_on_numbered_pages_for_one_customer(person):
    samples = [approved(person, 40, customer="", fields={"Client": "Dairy"})[0] for _ in range(14)]
    words = words_of(person, person.IssueTestReport(sample_ids=samples, received_on="2026-02-03"))
    assert words.count("Received: 2026-02-03") == len(samples)
    pages = re.findall(r"Page (\d) of (\d)", words)
    assert len(pages) > 1 and pages == [(str(n + 1), str(len(pages))) for n in range(len(pages))]
    assert all(sample in words for sample in samples)
    with refused("CUSTOMERS_DIFFER"):
        person.IssueTestReport(sample_ids=[samples[0], approved(person, 5, customer="Farm")[0]])


def test_an_amendment_states_the_result_that_it_replaces_and_the_first_report_stays(person):
    sample, plate = approved(person, 27)
    first = person.IssueTestReport(sample_ids=[sample])
    assert person.IssueTestReport(sample_ids=[sample]) == first
    before = words_of(person, first)
    person.reopen(sample, "miscounted")
    with refused("TEST_NOT_APPROVED", sample):
        person.IssueTestReport(sample_ids=[sample])
    person.change("OverrideCount", plate, hand_count={"count": 22}, reason="by eye")
    person.approve(sample)
    person.UpdateLaboratory(laboratory=LABORATORY | {"name": "Renamed"})
    second = person.IssueTestReport(sample_ids=[sample])
    words = words_of(person, second)
    assert f"replaces the result 27 CFU/mL, which was given in report {first['number']}" in words
    assert ("22 CFU/mL" in words, "miscounted" in words) == (True, True)
    assert (words_of(person, first), second["number"][-4:]) == (before, "0002")


def test_no_report_goes_out_without_a_laboratory_or_a_customer(deps):
    person = Laboratory(deps)
    sample, _ = approved(person, 40, customer="")
    with refused("FIELD_MISSING"):
        person.IssueTestReport(sample_ids=[sample])
    with refused("LABORATORY_UNNAMED"):
        person.IssueTestReport(sample_ids=[sample], customer="Dairy")
