"""A technician's day, from log-in to the exported file."""

import csv
from urllib.parse import quote

from playwright.sync_api import expect

from tests.client import PASSWORD, another
from tests.scenarios import SERIES
from tests.support import plate
from tests.web.browsing import centre

SAMPLE = "<b>milk #7/2"


def as_files(contents):
    return [
        {"name": f"plate-{i}.jpg", "mimeType": "image/jpeg", "buffer": c}
        for i, c in enumerate(contents, 1)
    ]


def test_from_log_in_through_nine_plates_to_the_exported_file(browse, admin):
    technician = admin.person("technician", "First Signer")
    reviewer = admin.person("reviewer", "Second Signer")
    app = browse()
    app.visit("/")
    app.sees("Log in to platecount")
    app.is_accessible()
    app.log_in(technician.name).press("Add plates")
    app.press("New sample with details")
    app.is_accessible()
    app.answer(
        "Save",
        {"Sample": SAMPLE, "Result per": "g", "Action limit": "10000", "Sampling point": "Tank 1"},
    )
    app.part("files").set_input_files(
        as_files(another(plate(n, diameter=1.6)) for counts in SERIES.values() for n in counts)
    )
    app.fill({"Dilutions": "-2 -3 -4"})
    app.press("Apply to 9 photos")
    app.press("Count 9 photos")
    expect(app.page.get_by_role("row").locator(".v-chip")).to_have_count(9, timeout=60_000)
    app.is_accessible()

    app.press("Queue")
    app.sees("replicate 3")
    app.is_accessible()
    app.press("Start reviewing")
    corrected = {}
    for position in range(1, 10):
        app.sees(f"{position} of 9")
        plate_id = app.page.locator("[data-plate]").get_attribute("data-plate")
        result = admin.GetPlateResult(plate_id=plate_id)
        if result["count"] > 15:
            app.click_photo(
                *centre(next(colony for colony in result["colonies"] if colony["counted"]))
            )
            corrected[plate_id] = result["count"] - 1
            app.counts(corrected[plate_id])
        if position == 5:
            app.is_accessible()
        app.keys("Enter")
    app.sees("No plates here.")

    app.press("Samples")
    app.press(SAMPLE)
    app.sees("Not used: below 10")
    app.press("Sign as reviewed")
    app.answer("Sign", {"Password": PASSWORD})
    app.sees("It waits for a reviewer")

    second = browse().log_in(reviewer.name, f"/samples/{quote(SAMPLE, safe='')}")
    second.press("Approve")
    second.fill({"Password": "not the password"})
    second.keys("Enter")
    second.sees("The name or the password is wrong")
    second.answer("Sign", {"Password": PASSWORD})
    expect(second.part("state")).to_have_text("approved")
    second.press("History")
    second.sees("plate edited")
    second.is_accessible()
    with second.page.expect_download() as download:
        second.press("CSV")

    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    test, stored = admin.test_of(SAMPLE), admin.ListPlates(sample_id=SAMPLE)["plates"]
    assert (row["sample"], row["text"], row["approved_by"], row["verdict"]) == (
        SAMPLE,
        test["results"][0]["text"],
        "Second Signer",
        "fail",
    )
    expect(second.part("result")).to_have_text(row["text"])
    assert sorted((p["place"]["dilution"], p["place"]["replicate"]) for p in stored) == [
        (d, r) for d in ("1:100", "1:1000", "1:10000") for r in (1, 2, 3)
    ]
    assert {(p["state"], p["reviewed_by"]) for p in stored} == {("approved", technician.name)}
    assert {
        p["id"]: p["readings"][0]["count"] for p in stored if p["readings"][0]["edits"]
    } == corrected
    assert len(corrected) == 6

    second.press("Reopen")
    second.answer("Reopen", {"Reason": "wrong limit"})
    second.sees("amendment 1")
    second.press("Trends")
    second.sees("Tank 1: count, CFU/g")
    second.sees("6 (67%)")
    second.is_accessible()


def test_clean_negatives_are_approved_together_and_a_doubted_one_is_left(browse, admin):
    names = [admin.new_sample() for _ in range(3)]
    for name in names:
        admin.by_photo(name, plate(0))
    app = browse().log_in(admin.person("reviewer").name)
    app.page.get_by_role("tab", name="Clean negatives").click()
    app.page.get_by_role("checkbox", name=names[0]).uncheck()
    app.is_accessible()
    app.press("Approve 2 plates")
    app.answer("Sign", {"Password": PASSWORD})
    assert [admin.test_of(name)["state"] for name in names] == ["ready", "approved", "approved"]


def test_a_scanner_and_a_webcam_work_through_the_worklist(browse, admin):
    app = browse().log_in(admin.person("technician").name, "/add")
    worklist = b"sample;dilution;barcode\nW1;-1;A1\nW1;-2;A2\nW2;-1;B1"
    app.part("files").set_input_files(
        {"name": "list.csv", "mimeType": "text/csv", "buffer": worklist}
    )
    app.answer("Import")
    app.sees("awaits 3 plates")
    app.fill({"Scan a barcode": "A2"})
    app.keys("Enter")
    app.sees("W1: count, 10⁻², replicate 1")
    app.press("Webcam")
    app.press("Take the photo")
    app.sees("W2: count, 10⁻¹, replicate 1")
    app.part("files").set_input_files(as_files([b"not a photo"]))
    app.press("Count 2 photos")
    app.sees("Open the plate to add another photo")
    assert [p["place"]["dilution"] for p in admin.ListPlates(sample_id="W1")["plates"]] == ["1:100"]
    app.fill({"Scan a barcode": "NEW-9"})
    app.keys("Enter")
    expect(app.page.get_by_label("Sample", exact=True)).to_have_value("NEW-9")


def test_counts_by_hand_and_confirmations(browse, admin):
    name = admin.new_sample()
    app = browse().log_in(admin.person("technician").name, f"/samples/{name}")
    app.press("Add a count by hand")
    app.answer("Add", {"Dilution": "10^-1", "Count": "66"})
    app.press("Enter confirmation")
    app.answer("Save", {"Colonies tested": "8", "Confirmed": "6"})
    expect(app.part("result")).to_have_text("5.0 \u00d7 10² CFU/mL")
