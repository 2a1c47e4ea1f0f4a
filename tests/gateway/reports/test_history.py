"""The audit trail in words, and the filters of lists and exports."""

import csv
import io

import pytest

from platecount_common.roles import Role
from tests.client import file_of
from tests.gateway.made_up import Laboratory
from tests.refusals import refused


@pytest.fixture
def person(deps):
    return Laboratory(deps)


def told(person, **wanted):
    return person.ListHistory(filter=wanted, page_size=500)["entries"][::-1]


def rows(reply):
    return list(csv.DictReader(io.StringIO(file_of(reply).decode("utf-8-sig"))))


def test_a_history_has_results_in_words_and_each_place_as_it_was_then(person):
    sample = person.new_sample(fields={"P.O. no.": "7"})
    plate = person.by_hand(sample, 27, "-3")
    person.change("OverrideCount", plate, hand_count={"count": 22}, reason="by eye")
    person.change(
        "PlacePlate", plate, place={"sample_id": sample, "dilution": "-2"}, reason="label"
    )
    now = person.GetSample(sample_id=sample)
    person.UpdateSample(sample=now | {"fields": {"P.O. no.": "8"}}, reason="a typo")
    entries = told(person, sample_id=sample)
    changes = [change for entry in entries for change in entry["changes"]]
    assert "TVC: result 2.7 \u00d7 10⁴ CFU/mL to 2.2 \u00d7 10⁴ CFU/mL" in changes
    assert {"count 27 to 22", "P.O. no. 7 to 8"} <= set(changes)
    assert [(e["what"], e["subject"].split(", ")[2]) for e in entries if e["plate_id"]] == [
        ("Plate added", "1:1000"), ("Count overridden", "1:1000"), ("Plate placed", "1:100"),
    ]  # fmt: skip


def test_a_withdrawn_signature_is_marked(person):
    sample = person.new_sample()
    person.by_hand(sample, 27)
    person.approve(sample)
    person.reopen(sample, "why")
    person.sign(sample, "reviewed")
    signed = told(person, sample_id=sample, action="test.signed")
    assert [(each["what"].split()[-1], each["withdrawn"]) for each in signed] == [
        ("reviewed", True), ("approved", True), ("reviewed", False),
    ]  # fmt: skip


def test_the_whole_trail_is_a_reviewers_and_is_filtered_paged_and_exported(person, deps):
    technician = Laboratory(deps, "bench", Role.TECHNICIAN)
    sample = person.new_sample()
    technician.change("VoidPlate", person.by_hand(sample, 27), reason="=1+1\x0b")
    assert file_of(person.ExportHistory(format="xlsx")).startswith(b"PK")
    with refused("ROLE_REQUIRED"):
        told(technician)
    (voided,) = told(person, actor="Bench", action="plate")
    everything = told(person, from_time="2020-01-01T00:00:00Z", before_time="2199-01-01T00:00:00Z")
    assert (everything, told(person, before_time="2020-01-01T00:00:00Z")) == (told(person), [])
    first = person.ListHistory(page_size=2)
    rest = person.ListHistory(page_token=first["next_page_token"])
    assert first["entries"] + rest["entries"] == everything[::-1]
    (row,) = rows(person.ExportHistory(filter={"action": "plate.voided"}, format="csv"))
    assert (int(row["event"]), row["reason"][:5]) == (voided["sequence"], "'=1+1")


def test_an_export_follows_its_filter_and_has_the_limits(person):
    tests = [
        {"code": "TAMC", "method": "usp-61", "limits": [{"maximum": 100}]},
        {"code": "TVC", "method": "iso-7218-2007", "limits": [{"maximum": 100}]},
    ]
    for point in ("Tap 1", "Tap 10"):
        sample = person.new_sample(tests=tests, sampling_point=point)
        for test in tests:
            place = {"sample_id": sample, "test_code": test["code"]}
            person.SubmitPlate(place=place, reading={"hand_count": {"count": 150}})
    wanted = {"sampling_point": "Tap 1", "verdict": "pass"}
    (row,) = rows(person.ExportResults(filter=wanted, format="csv"))
    assert (row["test"], row["maximum"], row["maximum_applied"]) == ("TAMC", "100", "200")
    assert person.ListSamples(filter={"method": "usp-61", "verdict": "fail"})["samples"] == []
    assert (
        len(person.ListSamples(filter={"verdict": "fail", "test_state": "ready"})["samples"]) == 2
    )
    assert person.test_of(sample)["applied_limits"][0]["text"].endswith("reads as 200")
