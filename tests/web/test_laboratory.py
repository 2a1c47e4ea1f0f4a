"""Putting mistakes right, seeing the day's work, reporting, and reading the records."""

import csv

from playwright.sync_api import expect

from tests.reports import pdf_text
from tests.support import unique


def rows(content):
    return list(csv.DictReader(content.decode("utf-8-sig").splitlines()))


def test_plates_are_moved_to_a_new_sample_and_swapped(open_app, admin):
    one, other, new = admin.new_sample(), admin.new_sample(), unique("S")
    plate = admin.by_hand(one, 20)
    admin.by_hand(other, 30)
    app = open_app(f"/plates/{plate['id']}")
    app.press("Move")
    app.fill({"Sample": new, "Reason": "the wrong label"})
    app.press("Save")
    app.sees(f"There is no sample {new}")
    app.answer("Save", {"Method, if the sample is new": "usp-61"})
    app.sees(new)
    app.press("Swap")
    app.fill({"The other plate's sample": other})
    app.keys("Enter")
    app.sees("Each takes the other's place")
    app.answer("Swap", {"Reason": "mixed up"})
    assert [admin.test_of(each)["results"][0]["value"] for each in (new, other)] == [30, 20]


def test_a_test_is_added_renamed_and_removed_and_the_sample_reported(open_app, admin):
    sample = admin.new_sample({"method": "usp-61", "limits": [{"maximum": 100}]}, customer="Dairy")
    admin.by_hand(sample, 150)
    admin.person("technician").sign(sample, "reviewed")
    app = open_app("/admin?tab=Laboratory", "admin")
    app.press("Change the details")
    app.answer("Save", {"Name": "Hill Laboratory", "Address": "1 Mill Lane"})
    app.visit(f"/samples/{sample}")
    app.sees("at most 100, which usp-61 reads as 200")
    app.sign("Approve")
    app.press("Add a test")
    app.answer("Save", {"Test": "YN", "Reason": "asked for"})
    app.press("Rename")
    app.answer("Rename", {"Test": "YM", "Reason": "a typo"})
    app.sees("YM")
    app.press("Remove")
    app.answer("Remove", {"Reason": "not asked for after all"})
    app.press("Report for the customer")
    app.is_accessible()
    words = pdf_text(app.download("Issue"))
    assert all(part in words for part in ("Hill Laboratory", "Dairy", "150 CFU/mL", "Page 1 of 1"))
    expect(app.page.get_by_role("button", name="-0001")).to_be_visible()
    assert "NOT FINAL" not in pdf_text(app.download("Technical record"))


def test_a_grades_number_a_failed_blank_and_a_filters_volume(open_app, admin):
    graded = admin.new_sample({"method": "eu-gmp-annex-1", "grade": "C"}, basis={"kind": "plate"})
    blank = admin.new_sample({"method": "iso-8199"}, kind="blank")
    for sample in (graded, blank):
        place = {"sample_id": sample, "volume_ml": 1 if sample == graded else 100}
        admin.SubmitPlate(place=place, reading={"hand_count": {"count": 3}})
    app = open_app(f"/samples/{graded}")
    app.sees("at most 25 (grade C)")
    app.visit(f"/samples/{blank}")
    expect(app.part("verdict")).to_have_text("fail")
    app.press("Add a count by hand")
    expect(app.page.get_by_label("Volume (mL)", exact=True)).to_have_value("")


def test_the_days_work_says_what_is_overdue_and_who_is_waited_for(open_app, admin):
    planned = {"planned": [{"dilution": "-1"}], "incubation_hours": 48}
    late = admin.new_sample(planned | {"start_time": "2026-01-01T08:00:00Z"})
    coming, ready, signed = (
        admin.new_sample(planned),
        admin.new_sample(),
        admin.new_sample({"method": "usp-61"}),
    )
    for sample in (ready, signed):
        admin.by_hand(sample, 40)
    admin.person("technician", "First Signer").sign(signed, "reviewed")
    app = open_app("/day")
    expect(app.page.get_by_role("row", name=late)).to_contain_text("overdue")
    expect(app.page.get_by_role("row", name=coming)).not_to_contain_text("overdue")
    expect(app.part("ready")).to_contain_text(ready)
    expect(app.part("reviewed")).to_contain_text("Signed by First Signer, so another person")
    app.is_accessible()


def test_the_queue_shows_its_oldest_plates_and_says_that_there_are_more(open_app, admin):
    sample = admin.new_sample()
    oldest, *_ = (
        admin.SubmitPlate(file_name=f"{sample}-{n}", reading={"hand_count": {"count": 7 + n}})
        for n in range(101)
    )
    app = open_app(f"/?search={sample}")
    app.sees("There are more plates than these 100")
    app.press("Start reviewing")
    app.sees(oldest["file_name"])
    app.counts(7)


def test_a_filter_is_in_the_address_and_the_export_and_the_trend_follow_it(open_app, admin):
    test = {"limits": [{"maximum": 1000}]}
    samples = {}
    for point, day, count in (
        ("Tap 1", 1, 0),
        ("Tap 1", 2, 250),
        ("Tap 1", 20, 9),
        ("Tap 10", 2, 5),
    ):
        samples[count] = admin.new_sample(
            test, sampling_point=point, sample_time=f"2026-03-{day:02}T12:00:00Z"
        )
        admin.by_hand(samples[count], count)
    dates = {"From": "2026-03-01", "To": "2026-03-02"}
    app = open_app("/samples")
    app.fill({"Sampling point": "Tap 1", **dates, "Verdict": "pass"})
    expect(app.page.get_by_role("row")).to_have_count(3)
    app.is_accessible()
    app.press(samples[250])
    app.sees("Sampled")
    app.page.go_back()
    expect(app.page.get_by_label("To", exact=True)).to_have_value("2026-03-02")
    expected = [(samples[0], "<", "1000"), (samples[250], "=", "1000")]
    assert [
        (r["sample"], r["comparator"], r["maximum"]) for r in rows(app.download("CSV"))
    ] == expected
    app.press("Trends")
    app.sees("Tap 1: TVC, CFU/mL")
    app.fill(dates)
    expect(app.page.get_by_role("img", name="on a log axis")).to_be_visible()
    assert [row["sample"] for row in rows(app.download("CSV"))] == [samples[0], samples[250]]


def test_a_reviewer_reads_filters_and_exports_the_whole_trail(open_app, admin):
    sample, technician = admin.new_sample(), admin.person("technician", "Bench Hand")
    plate = admin.by_hand(sample, 27, "-3")
    technician.change("OverrideCount", plate, hand_count={"count": 22}, reason="by eye")
    app = open_app("/audit", "reviewer")
    app.fill({"Log-in name": technician.name})
    app.sees("result 2.7 \u00d7 10⁴ CFU/mL to 2.2 \u00d7 10⁴ CFU/mL")
    app.fill({"What": "plate.overridden"})
    expect(app.page.get_by_role("row")).to_have_count(2)
    app.is_accessible()
    (row,) = rows(app.download("CSV"))
    assert (row["who"], row["changes"]) == (f"Bench Hand ({technician.name})", "count 27 to 22")
