import numpy as np
import pytest

from tests.refusals import refused
from tests.reports import report_text
from tests.support import encoded

PLANNED = {"planned": [{"dilution": "1"}, {"dilution": "1"}]}


def update(client, name, change):
    stored = client.GetSample(sample_id=name)
    return client.UpdateSample(sample=stored | change(stored), reason="as the SOP says")


def retest(client, name, **fields):
    return update(client, name, lambda old: {"tests": [old["tests"][0] | fields]})


def lift(client, control, reason="a bubble"):
    etag = client.GetSample(sample_id=control)["etag"]
    return client.LiftHolds(sample_id=control, etag=etag, reason=reason)


def add_clean_test(client, blank, code):
    update(
        client, blank, lambda old: {"tests": [*old["tests"], {"code": code, "method": "pooled"}]}
    )
    place = {"sample_id": blank, "test_code": code}
    client.SubmitPlate(place=place, reading={"hand_count": {"count": 0}})


def void_and_replace(client, blank, plate):
    client.change("VoidPlate", plate, reason="as the SOP says")
    client.by_hand(blank, 0)


def move_and_replace(client, blank, plate):
    client.change("PlacePlate", plate, place={"sample_id": client.new_sample()}, reason="mixed up")
    client.by_hand(blank, 0)


WITH_A_REASON = {
    "a maximum": lambda client, blank, _: retest(client, blank, limits=[{"maximum": 50}]),
    "an alert limit": lambda client, blank, _: retest(client, blank, limits=[{"alert": 50}]),
    "an override": lambda client, _, plate: client.change(
        "OverrideCount", plate, hand_count={"count": 0}, reason="as the SOP says"
    ),
}
IN_STEPS = {
    "a new reading": lambda client, _, plate: client.AddReading(
        plate_id=plate["id"], reading={"hand_count": {"count": 0}}
    ),
    "a voided plate": void_and_replace,
    "a moved plate": move_and_replace,
}


@pytest.fixture
def failed(technician):
    """A blank with five colonies, its plate, and a sample that it holds."""
    blank = technician.new_sample({"code": "sterility", "method": "pooled"}, kind="blank")
    sample = technician.new_sample(control_ids=[blank])
    technician.by_hand(sample, 40)
    return blank, technician.by_hand(blank, 5), sample


@pytest.mark.parametrize("way", WITH_A_REASON | IN_STEPS)
def test_no_change_by_a_technician_lifts_a_hold(technician, reviewer, failed, way):
    blank, plate, sample = failed
    (WITH_A_REASON | IN_STEPS)[way](technician, blank, plate)
    update(reviewer, blank, lambda _: {"batch": "beside the point"})
    technician.sign(sample, "reviewed")
    with refused("TEST_HELD"):
        reviewer.sign(sample, "approved")
    with refused("ROLE_REQUIRED"):
        lift(technician, blank)
    with refused("REASON_REQUIRED"):
        lift(reviewer, blank, " ")
    lift(reviewer, blank)
    assert reviewer.sign(sample, "approved")["state"] == "approved"
    words = report_text(technician, sample)
    assert all(part in words for part in (blank, "failed: 5", reviewer.name, "a bubble"))


@pytest.mark.parametrize("way", WITH_A_REASON)
def test_a_reviewers_own_change_lifts_it_and_shows_in_the_report(reviewer, failed, way):
    blank, plate, sample = failed
    WITH_A_REASON[way](reviewer, blank, plate)
    assert reviewer.test_of(sample)["state"] == "ready"
    assert "as the SOP says" in report_text(reviewer, sample)


@pytest.mark.parametrize("way", IN_STEPS)
def test_a_reviewers_change_without_a_reason_lifts_nothing(reviewer, failed, way):
    blank, plate, sample = failed
    IN_STEPS[way](reviewer, blank, plate)
    assert reviewer.test_of(sample)["state"] == "held"


@pytest.mark.parametrize("limit", [{"alert": 1}, {"minimum": 0}, {"maximum": 4}])
def test_a_limit_that_does_not_allow_the_growth_lifts_nothing(reviewer, failed, limit):
    blank, _, sample = failed
    retest(reviewer, blank, limits=[limit])
    with refused("HOLD_NOT_LIFTABLE"):
        lift(reviewer, blank)
    assert reviewer.test_of(sample)["state"] == "held"


def test_a_second_test_that_reads_zero_lifts_nothing(technician, failed):
    blank, _, sample = failed
    add_clean_test(technician, blank, "TVC")
    assert technician.test_of(sample)["holds"] == [
        f"The blank {blank} (sterility) failed: 5 CFU/mL, estimated."
    ]


def test_a_test_that_the_blank_already_had_speaks_for_its_own_code(technician):
    blank = technician.new_sample({"code": "yeasts"}, kind="blank")
    add_clean_test(technician, blank, "TVC")
    place = {"sample_id": blank, "test_code": "yeasts"}
    technician.SubmitPlate(place=place, reading={"hand_count": {"count": 5}})
    held = [
        bool(
            technician.test_of(technician.new_sample({"code": code}, control_ids=[blank]))["holds"]
        )
        for code in ("tvc", "yeasts", "coliforms")
    ]
    assert held == [False, True, True]


def test_growth_is_noted_before_the_blank_is_complete_or_linked(technician):
    blank = technician.new_sample(PLANNED, kind="blank")
    plate = technician.by_hand(blank, 5)
    technician.change("OverrideCount", plate, hand_count={"count": 0}, reason="none")
    technician.by_hand(blank, 0)
    (hold,) = technician.test_of(technician.new_sample(control_ids=[blank]))["holds"]
    assert "only a reviewer" in hold


@pytest.mark.parametrize(("role", "stays"), [("technician", True), ("reviewer", False)])
def test_dropping_a_plate_that_a_control_awaits_needs_a_reviewer(admin, technician, role, stays):
    blank = technician.new_sample(PLANNED, kind="blank")
    sample = technician.new_sample(control_ids=[blank])
    technician.by_hand(blank, 0)
    retest(admin.person(role), blank, planned=PLANNED["planned"][:1])
    assert bool(technician.test_of(sample)["holds"]) == stays


@pytest.mark.parametrize("way", [void_and_replace, move_and_replace])
def test_taking_out_a_blanks_plate_with_its_question_unanswered_holds(technician, way):
    blank = technician.new_sample(kind="blank")
    sample = technician.new_sample(control_ids=[blank])
    plate = technician.by_photo(blank, encoded(np.zeros((800, 800, 3), np.uint8), "JPEG"))
    assert plate["readings"][0]["condition"] == "undecided"
    way(technician, blank, plate)
    (hold,) = technician.test_of(sample)["holds"]
    assert "before anyone said what grew" in hold


def test_a_hold_that_was_lifted_returns_with_the_next_failure(technician, reviewer, failed):
    blank, plate, sample = failed
    for client, count in ((reviewer, 0), (technician, 3), (technician, 0)):
        client.change("OverrideCount", plate, hand_count={"count": count}, reason="read again")
    assert technician.test_of(sample)["state"] == "held"
    assert len(technician.GetSample(sample_id=blank)["failures"]) == 2


def test_only_a_reviewer_unlinks_a_control(technician, reviewer, failed):
    blank, _, sample = failed
    with refused("ROLE_REQUIRED"):
        update(technician, sample, lambda _: {"control_ids": []})
    assert update(reviewer, sample, lambda _: {"control_ids": []})["state"] == "ready"
    words = report_text(reviewer, sample)
    assert all(part in words for part in (blank, "as the SOP says"))
