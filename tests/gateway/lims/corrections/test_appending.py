"""Corrections are operations: appended once, by anyone, and carried over by position."""

from dataclasses import replace

import numpy as np
import pytest

from platecount_common.roles import Role
from tests.client import reported
from tests.gateway.made_up import LEFT_HALF, SPREADING, Laboratory
from tests.postproc.plates import Spot, measured
from tests.refusals import refused
from tests.support import unique

A, B, FAINT = Spot(300, 500), Spot(500, 500), Spot(700, 500, score=0.3)
HALVES = [{"x": 494, "y": 500, "radius": 6}, {"x": 506, "y": 500, "radius": 6}]
WIDER = {
    "kind": "move_dish",
    "dish": {"shape": "round", "x": 500, "y": 500, "major": 495, "minor": 495},
}


def added(x, y):
    return {"kind": "add", "label": "plus", "circles": [{"x": x, "y": y, "radius": 8}]}


def operation(edit=None, **more):
    return {"id": unique("op"), **({"edit": edit} if edit else {}), **more}


def send(person, plate, *operations, reading=1):
    return person.AppendOperations(plate_id=plate["id"], reading=reading, operations=operations)


@pytest.fixture
def person(deps):
    return Laboratory(deps)


@pytest.fixture
def other(deps):
    return Laboratory(deps, "other", Role.TECHNICIAN)


@pytest.fixture
def plate(person):
    """Its search ended 20 pixels within the photo, and a wider one finds other things."""
    content, known = person.photo([A, B, FAINT]), person.deps.pipeline.known
    (sha256,) = known
    detection = replace(known[sha256].detection, searched=np.array([20, 20, 980, 980]))
    known[sha256] = replace(known[sha256], detection=detection)
    known["wider"] = measured([Spot(500, 200), Spot(501, 501), Spot(301, 499)])
    return person.by_photo(person.new_sample(), content)


def test_an_operation_is_kept_once_with_its_author_even_after_signing(person, plate):
    first, second = operation(added(400, 300)), operation(added(600, 300))
    send(person, plate, first)
    reading = reported(send(person, plate, first, second, second))
    assert (reading["count"], [o["author"] for o in reading["operations"]]) == (
        4,
        ["user:tester"] * 2,
    )
    person.accept(plate)
    person.sign(plate["place"]["sample_id"], "reviewed")
    assert reported(send(person, plate, second))["count"] == 4
    with refused("TEST_SIGNED"):
        send(person, plate, operation(added(500, 300)))


def test_two_people_who_make_the_same_corrections_make_them_once(person, other, plate):
    for who, x in ((person, 400), (other, 403)):
        split = {"kind": "split", "colony_ids": [1], "circles": HALVES}
        saved = send(who, plate, operation(added(x, 300)), operation(split))
    assert reported(saved)["count"] == 4


def test_only_its_author_can_undo_an_operation(person, other, plate):
    mine = operation(added(400, 300))
    send(person, plate, mine)
    with refused("NOT_OWN_OPERATION"):
        send(other, plate, operation(undoes=mine["id"]))
    assert reported(send(person, plate, operation(undoes=mine["id"])))["count"] == 2


def test_edit_plate_still_replaces_every_edit_and_operations_go_on_from_it(person, plate):
    late = operation(added(400, 300))
    send(person, plate, late)
    assert reported(person.change("EditPlate", plate, edits=[added(600, 300)]))["count"] == 3
    assert reported(send(person, plate, late))["count"] == 3
    removal = operation({"kind": "remove"}, added_colonies=added(600, 300)["circles"])
    assert reported(send(person, plate, removal))["count"] == 2
    with refused("EDIT_INVALID", "green"):
        person.change("EditPlate", plate, edits=[added(600, 300) | {"label": "green"}])


def test_corrections_carry_over_to_a_wider_search_by_position(person, other, plate):
    person.change("EditPlate", plate, edits=[added(400, 700)])
    removal = operation({"kind": "remove", "colony_ids": [0]})
    keep = operation({"kind": "keep", "colony_ids": [2]})
    send(person, plate, removal, keep, operation(added(500, 201)), operation(WIDER))
    send(other, plate, operation(added(600, 700)))
    person.counted(plate)
    late = operation({"kind": "split", "colony_ids": [1], "circles": HALVES})
    assert reported(send(other, plate, late))["number"] == 2
    colonies = person.GetPlateResult(plate_id=plate["id"])["colonies"]
    counted = {round(c["box"]["x"] + c["box"]["width"] / 2) for c in colonies if c["counted"]}
    assert (counted, sum(c["counted"] for c in colonies)) == ({400, 494, 500, 506, 600, 700}, 6)
    assert reported(send(person, plate, operation(undoes=removal["id"]), reading=2))["count"] == 7


def test_a_split_colony_whose_pieces_the_wider_search_finds_counts_as_those(person, plate):
    person.deps.pipeline.known["wider"] = measured([Spot(492, 500, 7), Spot(507, 500, 8)])
    send(person, plate, operation({"kind": "split", "colony_ids": [1], "circles": HALVES}))
    send(person, plate, operation(WIDER))
    assert reported(person.counted(plate))["count"] == 2
    late = operation({"kind": "keep", "colony_ids": [2]})
    assert reported(send(person, plate, late))["count"] == 3


def test_sorting_leaves_an_acceptance_standing(person, plate):
    person.accept(plate)
    sort = {"kind": "sort", "colony_ids": [0], "label": "mould"}
    assert send(person, plate, operation(sort))["state"] == "reviewed"


def test_corrections_to_an_earlier_photo_stay_with_it(person, plate):
    person.AddReading(plate_id=plate["id"], reading={"content": person.photo(9)})
    person.counted(plate)
    saved = send(person, plate, operation(added(400, 300)), operation(WIDER))
    assert [reading["count"] for reading in saved["readings"]] == [3, 9]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"edit": added(400, 300), "undoes": "x"},
        {"edit": added(4000, 300)},
        {"edit": {"kind": "remove"}},
        {"edit": {"kind": "remove", "colony_ids": [3]}},
        {"edit": {"kind": "keep", "colony_ids": [0], "circles": HALVES}},
        {"edit": {"kind": "sort", "colony_ids": [0], "label": "x" * 61}},
    ],
)
def test_a_bad_operation_is_refused_with_those_beside_it(person, plate, fields):
    with refused("EDIT_INVALID"):
        send(person, plate, operation(added(400, 300)), {"id": "bad", **fields})
    assert reported(person.counted(plate))["operations"] == []


def test_the_flags_that_remain_follow_the_edits(person):
    plate = person.by_photo(person.new_sample(), person.photo(40, **SPREADING))
    reading = reported(send(person, plate, operation(LEFT_HALF)))
    assert ("confluent" in reading["flags"], reading["edited_flags"]["flags"]) == (True, [])


def test_kinds_are_counted_and_change_no_result(person, plate):
    sort = {"kind": "sort", "colony_ids": [0], "label": "mould"}
    reading = reported(send(person, plate, operation(sort)))
    assert (reading["count"], {"name": "mould", "count": 1} in reading["kinds"]) == (2, True)
