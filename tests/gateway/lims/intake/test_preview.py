"""Where a batch's photos would go, and which plates are awaited."""

import pytest

from platecount_gateway.lims.records.documents import sha256
from tests.gateway.made_up import Laboratory


@pytest.fixture
def person(deps):
    return Laboratory(deps)


def previews(person, *photos, method="iso-7218-2007"):
    return person.PreviewPlates(photos=photos, method=method)["plates"]


def test_replicates_are_numbered_around_those_that_exist_or_were_typed(person):
    sample = person.new_sample()
    person.by_hand(sample, 40, "-2")
    typed = [
        {"place": {"sample_id": sample.lower(), "dilution": "1e-2", "replicate": n}}
        for n in (0, 2, 0, 1)
    ]
    *placed, taken = previews(person, *typed)
    assert [(each["place"]["sample_id"], each["place"]["replicate"]) for each in placed] == [
        (sample, 3), (sample, 2), (sample, 4),
    ]  # fmt: skip
    assert ("place" in taken, bool(taken["problem"])) == (False, True)
    assert len(person.ListPlates()["plates"]) == 1


def test_a_new_sample_takes_the_method_and_a_filter_needs_its_volume(person):
    without, given = previews(
        person, {"place": {"sample_id": "W"}}, {"place": {"sample_id": "W", "volume_ml": 100}},
        method="iso-8199",
    )  # fmt: skip
    assert ("place" in without, given["new_sample"], given["method"]) == (False, True, "iso-8199")
    assert person.ListSamples()["samples"] == []


@pytest.mark.parametrize(
    ("name", "is_photo"),
    [("a.JPG", True), ("plate 1.5", True), ("scan", True), ("a.xmp", False), ("a.CR2", False)],
)
def test_what_is_no_photo_is_known_by_its_name(person, name, is_photo):
    assert bool(previews(person, {"file_name": name})[0]["not_a_photo"]) != is_photo


def test_a_photo_that_is_here_is_found_even_unmatched_or_retaken_until_it_is_void(person):
    content = person.photo(5)
    plate = person.send("a.jpg", content)
    person.AddReading(plate_id=plate["id"], reading={"content": person.photo(6)})
    assert (
        previews(person, {"photo_sha256": sha256(content)})[0]["existing_plate_id"] == plate["id"]
    )
    person.change("VoidPlate", plate, reason="why")
    assert previews(person, {"photo_sha256": sha256(content)})[0]["existing_plate_id"] == ""


def test_an_awaited_plate_has_its_due_time_and_is_found_by_its_barcode_once_it_has_come(person):
    test = {"planned": [{"barcode": "B7"}], "start_time": "2026-03-01T08:00:00Z"}
    sample = person.new_sample(test | {"incubation_hours": 72})
    awaited = person.ListAwaitedPlates(barcode="b7")
    assert (awaited["total"], awaited["plates"][0]["due_time"]) == (1, "2026-03-04T08:00:00Z")
    plate = person.by_hand(sample, 40)
    assert [each["id"] for each in person.ListAwaitedPlates(barcode="b7")["arrived"]] == [
        plate["id"]
    ]
    assert person.ListAwaitedPlates(barcode="b")["arrived"] == []
