"""Any mistake can be put right, once, and with a reason."""

import pytest

from platecount_common.roles import Role
from tests.gateway.made_up import Laboratory
from tests.refusals import refused

METHOD = 'name = "own"\nbased_on = "iso-7218-2007"\n'
TWO_TESTS = [{"code": code, "method": "iso-7218-2007"} for code in ("TVC", "YM")]


@pytest.fixture
def person(deps):
    return Laboratory(deps)


def by_hand(person, sample_id, code, count):
    place = {"sample_id": sample_id, "test_code": code}
    return person.SubmitPlate(place=place, reading={"hand_count": {"count": count}})


def swap(person, one, other, reason="mixed up"):
    return person.change(
        "SwapPlates", one, other_plate_id=other["id"], other_etag=other["etag"], reason=reason
    )


def rename(person, sample_id, code, new_code):
    etag = person.GetSample(sample_id=sample_id)["etag"]
    return person.RenameTest(
        sample_id=sample_id, etag=etag, test_code=code, new_code=new_code, reason="a typo"
    )


def remove_last_test(person, sample_id):
    sample = person.GetSample(sample_id=sample_id)
    return person.UpdateSample(sample=sample | {"tests": sample["tests"][:-1]}, reason="a mistake")


def test_two_plates_swap_within_a_test_and_between_samples(person):
    one, other = person.new_sample(), person.new_sample()
    few, many = person.by_hand(one, 20, "-1"), person.by_hand(one, 200, "-2")
    with refused("REASON_REQUIRED"):
        swap(person, few, many, "")
    swap(person, few, many)
    assert person.result(one)[1] == 2000
    swap(person, few, person.by_hand(other, 31))
    assert [person.result(each)[1] for each in (one, other)] == [2100, 20]


def test_a_test_is_renamed_with_its_plates_until_it_has_been_approved(person):
    sample = person.new_sample(tests=TWO_TESTS)
    plate = by_hand(person, sample, "TVC", 40)
    with refused("FIELD_INVALID"):
        rename(person, sample, "TVC", "ym")
    test = rename(person, sample, "TVC", "APC")["tests"][0]
    assert (test["code"], test["results"][0]["value"]) == ("APC", 40)
    assert person.counted(plate)["place"]["test_code"] == "APC"
    remove_last_test(person, sample)
    person.approve(sample)
    person.reopen(sample, "to rename it")
    with refused("TEST_RELEASED"):
        rename(person, sample, "APC", "TVC")


def test_a_test_is_removed_once_its_plates_are_void(person):
    sample = person.new_sample(tests=TWO_TESTS)
    by_hand(person, sample, "TVC", 40)
    stray = by_hand(person, sample, "YM", 3)
    with refused("TEST_HAS_PLATES"):
        remove_last_test(person, sample)
    person.change("VoidPlate", stray, reason="not ours")
    remove_last_test(person, sample)
    assert person.approve(sample)["state"] == "approved"


def test_a_technician_cannot_take_a_plate_from_under_a_failed_blank(person, deps):
    technician = Laboratory(deps, "bench", Role.TECHNICIAN)
    blank = person.new_sample(kind="blank", tests=TWO_TESTS)
    sample = person.new_sample(tests=TWO_TESTS, control_ids=[blank])
    by_hand(person, blank, "TVC", 9)
    by_hand(person, blank, "YM", 0)
    plate, free = by_hand(person, sample, "TVC", 40), by_hand(person, sample, "YM", 4)
    assert [test["verdict"] for test in person.GetSample(sample_id=blank)["tests"]] == ["fail", ""]
    place = {"sample_id": sample, "test_code": "YM"}
    for escape in (
        lambda: technician.change("PlacePlate", plate, place=place, reason="why"),
        lambda: swap(technician, free, plate),
        lambda: rename(technician, sample, "TVC", "APC"),
        lambda: rename(technician, blank, "TVC", "APC"),
    ):
        with refused("ROLE_REQUIRED"):
            escape()
    assert person.change("PlacePlate", plate, place=place, reason="why")["place"]["replicate"] == 2


def test_a_repeated_change_gets_its_first_answer(person, deps):
    plate = person.by_hand(person.new_sample(), 40)
    fields = {"plate_id": plate["id"], "etag": plate["etag"], "request_id": "7", "reason": "why"}
    first = person.OverrideCount(hand_count={"count": 41}, **fields)
    assert person.OverrideCount(hand_count={"count": 41}, **fields) == first
    with refused("REQUEST_ID_REUSED"):
        person.OverrideCount(hand_count={"count": 42}, **fields)
    with refused("ETAG_STALE"):
        Laboratory(deps, "other").OverrideCount(hand_count={"count": 41}, **fields)


def test_a_method_is_replaced_only_by_someone_who_means_to(person):
    person.PutMethod(toml=METHOD, replaces_version=0)
    for stale in (0, 2):
        with refused("METHOD_EXISTS"):
            person.PutMethod(toml=f"{METHOD}low = 15", replaces_version=stale)
    assert person.PutMethod(toml=f"{METHOD}low = 15", replaces_version=1)["version"] == 2


def test_a_methods_volume_holds_wherever_none_is_given(person):
    person.PutMethod(toml=f"{METHOD}volume_ml = 0.1")
    person.ImportWorklist(content=b"sample,dilution\nW,-1", method="own")
    assert person.test_of("W")["planned"][0]["volume_ml"] == 0.1
    person.by_hand("W", 50, "-1")
    assert person.result("W")[1] == 5000


def test_a_filters_volume_is_never_assumed(person):
    with refused("FIELD_MISSING"):
        person.ImportWorklist(content=b"sample,dilution\nW,1", method="iso-8199")
    with refused("FIELD_MISSING"):
        person.by_hand(person.new_sample(basis={"kind": "100ml"}), 5)
