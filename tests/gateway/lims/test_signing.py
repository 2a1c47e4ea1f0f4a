import json

import pytest
import standardwebhooks

from tests.client import listening
from tests.refusals import refused
from tests.support import eventually, unique


@pytest.fixture
def sample(technician):
    name = technician.new_sample({"method": "usp-61", "limits": [{"maximum": 100}]})
    technician.by_hand(name, 15, "1:10")
    return name


def plate_of(client, sample):
    return client.ListPlates(sample_id=sample)["plates"][0]


def test_a_plate_goes_from_counted_to_reviewed_to_approved(technician, reviewer, sample):
    states = [plate_of(technician, sample)["state"]]
    for person, meaning in ((technician, "reviewed"), (reviewer, "approved")):
        person.sign(sample, meaning)
        states.append(plate_of(technician, sample)["state"])
    assert states == ["counted", "reviewed", "approved"]


def test_who_may_not_sign(admin, technician, reviewer, sample):
    with refused("PERSON_REQUIRED"):
        admin.sign(sample, "reviewed")
    with refused("TEST_NOT_SIGNED"):
        reviewer.sign(sample, "approved")
    reviewer.sign(sample, "reviewed")
    with refused("ROLE_REQUIRED"):
        technician.sign(sample, "approved")
    with refused("SECOND_PERSON_REQUIRED"):
        reviewer.sign(sample, "approved")


def test_a_signature_is_for_what_the_signer_saw(technician, sample):
    seen = technician.GetSample(sample_id=sample)["etag"]
    technician.change(
        "OverrideCount", plate_of(technician, sample), hand_count={"count": 15}, reason="the same"
    )
    technician.AddReading(
        plate_id=plate_of(technician, sample)["id"], reading={"hand_count": {"count": 15}}
    )
    with refused("ETAG_STALE"):
        technician.SignTests(tests=[{"sample_id": sample, "etag": seen}], meaning="reviewed")


def test_signing_many_is_all_or_nothing(technician, sample):
    tests = [
        {"sample_id": name, "etag": technician.GetSample(sample_id=name)["etag"]}
        for name in (sample, technician.new_sample())
    ]
    with refused("TEST_INCOMPLETE"):
        technician.SignTests(tests=tests, meaning="reviewed")
    assert technician.test_of(sample)["signatures"] == []


def test_a_signed_record_refuses_every_change(technician, sample):
    signed, plate = technician.sign(sample, "reviewed"), plate_of(technician, sample)
    stray = technician.SubmitPlate(reading={"hand_count": {"count": 1}})
    changes = [
        lambda: technician.change("OverrideCount", plate, hand_count={"count": 1}, reason="r"),
        lambda: technician.change("VoidPlate", plate, reason="r"),
        lambda: technician.change(
            "PlacePlate", plate, place={"sample_id": technician.new_sample()}, reason="r"
        ),
        lambda: technician.change("PlacePlate", stray, place={"sample_id": sample}),
        lambda: technician.AddReading(plate_id=plate["id"], reading={"hand_count": {"count": 1}}),
        lambda: technician.by_hand(sample, 3),
        lambda: technician.UpdateSample(sample=signed | {"batch": "other"}, reason="r"),
        lambda: technician.UpdateSample(
            sample=signed | {"tests": [signed["tests"][0] | {"limits": []}]}, reason="r"
        ),
    ]
    for change in changes:
        with refused("TEST_SIGNED"):
            change()


def test_a_reopened_result_goes_out_again_as_an_amendment(admin, technician, reviewer, sample):
    answers = iter([(500, {}, b""), (307, {"location": "/elsewhere"}, b"")])
    with listening(lambda _: next(answers, (204, {}, b""))) as (url, received):
        hook = admin.CreateWebhook(url=f"{url}/lims")
        technician.sign(sample, "reviewed")
        reviewer.sign(sample, "approved")
        with refused("ROLE_REQUIRED"):
            technician.reopen(sample, "typo")
        reviewer.reopen(sample, "15 was a typo")
        technician.change(
            "OverrideCount", plate_of(technician, sample), hand_count={"count": 51}, reason="typo"
        )
        technician.sign(sample, "reviewed")
        reviewer.sign(sample, "approved")
        calls = [received.get(timeout=30) for _ in range(5)]
        eventually(lambda: not any(each["backlog"] for each in admin.ListWebhooks()["webhooks"]))
        admin.DeleteWebhook(id=hook["webhook"]["id"])
    assert {path for path, _, _ in calls} == {"/lims"}
    events = {
        headers["webhook-id"]: standardwebhooks.Webhook(hook["secret"]).verify(body, headers)
        for _, headers, body in calls
    }
    assert [e["action"] for e in sorted(events.values(), key=lambda e: e["sequence"])] == [
        "test.approved",
        "test.reopened",
        "test.approved",
    ]
    releases = technician.ListReleases(sample_id=sample)["releases"]
    assert [
        (
            r["amendment"],
            r["amendment_reason"],
            r["results"][0]["value"],
            r["results"][0]["verdict"],
        )
        for r in releases
    ] == [
        (0, "", 150, "pass"),
        (1, "15 was a typo", 510, "fail"),
    ]
    assert hook["secret"] not in json.dumps(admin.ListAuditEvents(page_size=500))


@pytest.mark.parametrize(("kind", "good", "bad"), [("blank", 0, 2), ("positive_control", 80, 0)])
def test_a_control_holds_its_samples_until_it_passes_and_again_if_it_fails(
    technician, reviewer, kind, good, bad
):
    control = technician.new_sample(kind=kind)
    sample = technician.new_sample(control_ids=[control])
    technician.by_hand(sample, 40)
    technician.sign(sample, "reviewed")
    with refused("TEST_HELD"):
        reviewer.sign(sample, "approved")
    plate = technician.by_hand(control, good)
    assert reviewer.sign(sample, "approved")["state"] == "approved"
    technician.change("OverrideCount", plate, hand_count={"count": bad}, reason="read again")
    test = technician.test_of(sample)
    assert (test["state"], "failed" in test["holds"][0], len(test["signatures"])) == (
        "held",
        True,
        2,
    )


def test_a_test_keeps_its_method_version_and_numbers_its_limits(admin, technician):
    toml = f'name = "{(name := unique("m"))}"\nbased_on = "fda-bam-2001"\n'
    admin.PutMethod(toml=toml)
    sample = technician.new_sample({"method": name})
    technician.by_hand(sample, 20)
    assert admin.PutMethod(toml=toml + "low = 15")["version"] == 2

    def updated(**fields):
        stored = technician.GetSample(sample_id=sample)
        return technician.UpdateSample(
            sample=stored | {"tests": [stored["tests"][0] | fields]}, reason="new"
        )["tests"][0]

    test = updated(limits=[{"maximum": 30}])
    assert (test["method_version"], test["limits_version"], test["results"][0]["text"]) == (
        1,
        2,
        "present, < 25 CFU/mL, estimated",
    )
    test = updated(method_version=2)
    assert (test["limits_version"], test["results"][0]["text"], test["results"][0]["verdict"]) == (
        2,
        "20 CFU/mL",
        "pass",
    )
