import pytest

from platecount_common.imaging import photos
from platecount_common.roles import Role
from tests.client import RefusedError
from tests.refusals import refused
from tests.support import bearer, plate, unique


def test_lists_page_and_filter(technician):
    batch = unique("B%_")
    made = [
        technician.new_sample(batch=batch, sample_time=f"2027-01-0{day}T08:00:00Z")
        for day in range(1, 6)
    ]
    seen, token = [], ""
    for _ in range(3):
        page = technician.ListSamples(filter={"batch": batch}, page_size=2, page_token=token)
        seen, token = seen + [sample["id"] for sample in page["samples"]], page["next_page_token"]
    assert (seen, token) == (made[::-1], "")
    wanted = {
        "search": batch.upper(),
        "from_time": "2027-01-02T08:00:00Z",
        "before_time": "2027-01-04T08:00:00Z",
    }
    assert [sample["id"] for sample in technician.ListSamples(filter=wanted)["samples"]] == [
        made[2],
        made[1],
    ]


def test_creating_a_sample_again_is_harmless_but_its_id_cannot_be_reused(technician):
    sample = {
        "id": unique("S"),
        "tests": [{"code": "TVC", "method": "ISO-7218-2007"}],
        "product": "Milk",
    }
    assert technician.CreateSample(sample=sample) == technician.CreateSample(sample=sample)
    with refused("SAMPLE_EXISTS"):
        technician.CreateSample(sample=sample | {"product": "Cream"})


def test_a_caller_cannot_write_results_or_signatures(technician):
    forged = {
        "state": "approved",
        "signatures": [{"meaning": "approved"}],
        "results": [{"value": 1}],
        "releases": 3,
    }
    test = technician.test_of(technician.new_sample(forged))
    assert (test["state"], test["signatures"], test["results"], test["releases"]) == (
        "pending",
        [],
        [],
        0,
    )


@pytest.mark.parametrize(
    ("test", "fields", "words"),
    [
        ({"method": "iso"}, {}, "not a method"),
        ({"limits": [{"alert": 50, "maximum": 10}]}, {}, "limits"),
        ({"limits": [{"class_name": "pink", "maximum": 10}]}, {}, "class"),
        ({"planned": [{"dilution": "2"}]}, {}, "not a dilution"),
        ({"planned": [{"volume_ml": 0}]}, {}, "volume"),
        ({"method": "eu-gmp-annex-1", "grade": "E"}, {}, "no limit for grade"),
        ({}, {"basis": {"kind": "air"}}, "air_litres"),
        ({}, {"product": "a\0b"}, "control characters"),
        ({}, {"prodcut": "Milk"}, "prodcut"),
    ],
)
def test_a_sample_that_makes_no_sense_is_refused_with_the_cause(technician, test, fields, words):
    with pytest.raises(RefusedError, match=f"(?s)invalid_argument.*{words}"):
        technician.new_sample(test, **fields)


def test_an_air_sample_is_corrected_and_judged_by_its_grade(technician):
    basis = {"kind": "air", "air_litres": 1000, "sampler_holes": 400}
    sample = technician.new_sample({"method": "eu-gmp-annex-1", "grade": "c"}, basis=basis)
    technician.by_hand(sample, 100)
    result = technician.test_of(sample)["results"][0]
    assert (result["text"], result["verdict"]) == ("115 CFU/m³", "fail")


def test_a_planned_plate_that_never_came_is_an_open_point(technician):
    sample = technician.new_sample({"planned": [{}, {}]})
    technician.by_hand(sample, 50)
    test = technician.test_of(sample)
    assert (
        test["state"],
        "missing" in test["warnings"][0],
        "replicate 2" in test["open_points"][0],
    ) == ("provisional", True, True)


def test_the_change_feed_resumes_without_gaps_or_repeats(technician):
    cursor = ""
    while (page := technician.ListChanges(cursor=cursor, page_size=500))["changes"]:
        cursor = page["cursor"]
    sample = technician.new_sample()
    technician.by_hand(sample, 12)
    actions = []
    while (page := technician.ListChanges(cursor=cursor, page_size=1))["changes"]:
        cursor = page["cursor"]
        actions += [change["action"] for change in page["changes"] if change["sample_id"] == sample]
    assert (actions, page["cursor"]) == (
        ["sample.created", "plate.submitted", "sample.recalculated"],
        cursor,
    )


def test_photos_travel_by_plain_routes_with_the_rights_of_records(server, technician):
    viewer = server.token(Role.VIEWER)

    def post(token):
        return server.http.request(
            "POST", f"{server.url}/photos", body=plate(), headers=dict(bearer(token))
        )

    assert post(viewer).status == 403
    sha256 = post(technician.token).json()["photo_sha256"]
    technician.counted(technician.SubmitPlate(reading={"photo_sha256": sha256}))
    assert server.get(f"/photos/{sha256}", viewer).data == plate()
    assert photos.decode(server.get(f"/photos/{sha256}.jpg?side=200", viewer).data).width == 200
    assert [server.get(f"/photos/{sha256}{suffix}").status for suffix in ("", ".jpg")] == [401, 401]
    assert server.get("/photos/platecount.sqlite", viewer).status == 400
