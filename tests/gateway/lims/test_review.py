import pytest

from tests.client import reported
from tests.refusals import refused
from tests.support import plate, unique


@pytest.fixture
def sample(technician):
    return technician.new_sample()


def test_edits_move_the_count_and_the_result_and_keep_the_machines_count(technician, sample):
    counted = technician.by_photo(sample, plate(), "0.1")
    machine = reported(counted)["count"]
    add = {"kind": "add", "circles": [{"x": 500, "y": 500, "radius": 6}] * 2}
    edited = technician.change("EditPlate", counted, edits=[add])
    assert (reported(edited)["count"], reported(edited)["machine_count"]) == (machine + 2, machine)
    assert technician.test_of(sample)["results"][0]["value"] == (machine + 2) * 10
    assert reported(technician.change("EditPlate", counted, edits=[]))["count"] == machine
    event = technician.ListAuditEvents(plate_id=counted["id"])["events"][2]
    assert event["actor"] == f"user:{technician.name}"
    assert {
        "field": "readings.0.count",
        "old_json": str(machine),
        "new_json": str(machine + 2),
    } in event["changes"]


def test_a_stale_etag_loses_nothing(technician, reviewer, sample):
    seen = technician.by_hand(sample, 50)
    reviewer.change("OverrideCount", seen, hand_count={"count": 51}, reason="recounted")
    with refused("ETAG_STALE"):
        technician.OverrideCount(
            plate_id=seen["id"], etag=seen["etag"], hand_count={"count": 9}, reason="late"
        )
    with refused("ETAG_MISSING"):
        technician.VoidPlate(plate_id=seen["id"], reason="no etag")
    assert reported(technician.GetPlate(plate_id=seen["id"]))["count"] == 51


@pytest.mark.parametrize(
    ("method", "fields"),
    [
        ("OverrideCount", {"hand_count": {"count": 1}}),
        ("VoidPlate", {}),
        ("ReportReading", {"reading": 1}),
    ],
)
def test_some_changes_need_a_reason(technician, sample, method, fields):
    with refused("REASON_REQUIRED"):
        technician.change(method, technician.by_hand(sample, 50), **fields)


def test_a_void_plate_leaves_the_result_and_frees_its_place(technician, sample):
    first = technician.by_hand(sample, 50)
    technician.by_hand(sample, 70)
    assert technician.change("VoidPlate", first, reason="dropped")["state"] == "void"
    assert technician.test_of(sample)["results"][0]["value"] == 70
    assert technician.by_hand(sample, 72)["place"]["replicate"] == 1


def test_the_newest_reading_is_reported_until_another_is_chosen(technician, sample):
    day_3 = technician.by_hand(sample, 20)
    technician.change("AcceptPlate", day_3)
    day_5 = technician.AddReading(
        plate_id=day_3["id"], reading={"label": "day 5", "hand_count": {"count": 31}}
    )
    assert (day_5["state"], technician.test_of(sample)["results"][0]["value"]) == ("counted", 31)
    technician.change("ReportReading", day_3, reading=1, reason="overgrown by day 5")
    assert technician.test_of(sample)["results"][0]["value"] == 20


def test_a_narrower_dish_is_an_edit_and_a_wider_one_is_searched_again(technician, sample):
    counted = technician.by_photo(sample, plate())
    dish = technician.GetPlateResult(plate_id=counted["id"])["dish"]

    def resized(factor):
        outline = dish | {"major": dish["major"] * factor, "minor": dish["minor"] * factor}
        return technician.counted(
            technician.change("EditPlate", counted, edits=[{"kind": "move_dish", "dish": outline}])
        )

    narrower = resized(0.6)
    assert (len(narrower["readings"]), reported(narrower)["count"] < 45) == (1, True)
    wider = resized(1.08)
    assert (wider["reported_reading"], reported(wider)["count"]) == (2, pytest.approx(60, abs=4))
    assert technician.GetPlateResult(plate_id=counted["id"])["dish"]["major"] == pytest.approx(
        dish["major"] * 1.08
    )


def test_a_flagged_plate_keeps_the_result_provisional_until_a_person_reviews_it(
    admin, technician, sample
):
    flagged = technician.by_photo(sample, plate(side=300))
    assert (flagged["needs_review"], technician.test_of(sample)["state"]) == (True, "provisional")
    with refused("TEST_INCOMPLETE"):
        technician.sign(sample, "reviewed")
    with refused("PERSON_REQUIRED"):
        admin.change("AcceptPlate", flagged)
    technician.accept(flagged)
    assert technician.test_of(sample)["state"] == "ready"


def test_a_lawn_never_becomes_a_number(technician, sample):
    lawn = technician.by_photo(sample, plate(0, seed=12, film="lawn"))
    assert technician.test_of(sample)["results"][0].get("comparator") in (None, ">")
    technician.accept(lawn, "spreader")
    result = technician.test_of(sample)["results"][0]
    assert (result["text"], "value" in result) == ("no result: spreader", False)


def test_confirmation_scales_a_presumptive_count(admin, technician):
    method = admin.PutMethod(
        toml=f'name = "{unique("m")}"\nbased_on = "iso-7218-2007"\nconfirm = true'
    )
    sample = technician.new_sample({"method": method["name"]})
    counted = technician.by_hand(sample, 66)
    assert technician.test_of(sample)["results"][0]["text"] == "66 CFU/mL, presumptive"
    technician.change("ConfirmColonies", counted, confirmations=[{"tested": 8, "confirmed": 6}])
    assert technician.test_of(sample)["results"][0]["text"] == "50 CFU/mL"


def test_a_methods_colour_classes_reach_the_result(admin, technician):
    result = technician.CountPlate(content=plate())["result"]
    agar = result["agar_colour"]
    counted = [c["colour"] + agar for c in result["colonies"] if c["counted"]]
    toml = f'name = "{unique("m")}"\nbased_on = "iso-7218-2007"\n'
    toml += f"[classes]\nusual = {counted[::4]}\n"
    toml += f'violet = {[[130, 0, 255, *agar]]}\n[sums]\nboth = ["usual", "violet"]'
    sample = technician.new_sample({"method": admin.PutMethod(toml=toml)["name"]})
    counted = technician.by_photo(sample, plate())
    technician.change(
        "EditPlate",
        counted,
        edits=[
            {"kind": "add", "label": "violet", "circles": [{"x": 500, "y": 500, "radius": 6}] * 11}
        ],
    )
    values = {
        result["class_name"]: result["value"] for result in technician.test_of(sample)["results"]
    }
    assert (values["violet"], values["both"], values["usual"] > 50) == (
        11,
        values["usual"] + 11,
        True,
    )


def test_moving_a_plate_updates_both_samples(technician, sample):
    other, counted = technician.new_sample(), technician.by_hand(sample, 50)
    technician.change(
        "PlacePlate", counted, place={"sample_id": other, "dilution": "-1"}, reason="mislabelled"
    )
    assert (
        technician.test_of(sample)["state"],
        technician.test_of(other)["results"][0]["value"],
    ) == ("pending", 500)
