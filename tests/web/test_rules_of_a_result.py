"""What the app asks a person before a doubtful plate can enter a result."""

import numpy as np
from playwright.sync_api import expect

from platecount_common.imaging.overlay import to_jpeg
from tests.client import another
from tests.support import eventually, plate, unique


def own_method(admin, rules):
    toml = f'name = "{unique("m")}"\nbased_on = "iso-7218-2007"\n{rules}'
    return admin.PutMethod(toml=toml)["name"]


def test_enter_does_not_accept_a_plate_that_may_be_overgrown(open_app, admin):
    sample = admin.new_sample({"method": own_method(admin, "high = 40")})
    counted = admin.by_photo(sample, plate())
    app = open_app(f"/plates/{counted['id']}")
    expect(app.part("question")).to_contain_text("It may be overgrown")
    app.is_accessible()
    app.accept()
    expect(app.page.get_by_text("It may be overgrown")).to_have_count(2)
    assert admin.counted(counted)["needs_review"]
    app.page.wait_for_timeout(450)
    app.press("Spreader")
    eventually(lambda: admin.test_of(sample)["results"][0]["text"] == "no result: spreader")
    expect(app.page.locator(f"[data-plate='{counted['id']}']")).to_have_count(0)
    app.visit(f"/plates/{counted['id']}")
    app.counts("spreader")
    app.accept("c")
    eventually(lambda: admin.counted(counted)["finding"] == "countable")


def test_a_black_photo_is_counted_by_hand_before_it_can_be_accepted(open_app, admin):
    sample = admin.new_sample()
    counted = admin.by_photo(sample, to_jpeg(np.zeros((900, 900, 3), np.uint8)))
    app = open_app(f"/plates/{counted['id']}")
    expect(app.part("question")).to_contain_text("too dark to be understood")
    expect(app.page.get_by_role("button", name="Accept")).to_have_count(0)
    app.press("Count by hand")
    app.answer("Save", {"Count": "0", "Reason": "read by eye"})
    app.press("Accept")
    eventually(lambda: admin.test_of(sample)["state"] == "ready")
    app.visit(f"/samples/{sample}")
    app.sees("too dark")


def test_a_count_by_hand_after_an_exclusion_asks_what_was_counted(open_app, admin):
    sample = admin.new_sample()
    counted = admin.by_photo(sample, plate())
    x = admin.GetPlateResult(plate_id=counted["id"])["dish"]["x"]
    half = {"kind": "exclude", "polygon": [0, 0, x, 0, x, 1100, 0, 1100]}
    admin.change("EditPlate", counted, edits=[half])
    app = open_app(f"/plates/{counted['id']}")
    app.press("Count by hand")
    app.fill({"Count": "40", "Reason": "by eye"}, app.page.get_by_role("dialog"))
    app.press("Save")
    app.sees("Say whether you counted the part or the whole")
    app.answer("Save", {"I counted": "only the 50% that is not excluded"})
    expect(app.part("cfu")).to_have_text("80 CFU/mL, estimated")


def test_a_photo_sent_twice_names_the_first_and_needs_a_reason(open_app, admin):
    first, second, photo = admin.new_sample(), admin.new_sample(), another(plate())
    admin.by_photo(first, photo, same=True)
    app = open_app(f"/plates/{admin.by_photo(second, photo, same=True)['id']}")
    app.sees(f"already sent for sample {first}")
    app.accept()
    app.answer("Accept", {"Why it is right for both": "one plate serves both"})
    assert admin.test_of(second)["state"] == "ready"


def test_a_person_agrees_to_match_the_photos_that_came_before_their_worklist(open_app, admin):
    files = [unique("img") for _ in range(2)]
    for file in files:
        admin.counted(admin.SubmitPlate(file_name=file, reading={"content": another(plate())}))
    samples = [admin.new_sample({"planned": [{"file_name": file}]}) for file in files]
    app = open_app("/?view=Unmatched")
    app.page.get_by_role("checkbox", name=files[0]).check()
    app.is_accessible()
    app.press("Match 1 photo")
    expect(app.page.get_by_role("checkbox")).to_have_count(1)
    assert [admin.test_of(each)["state"] == "pending" for each in samples] == [False, True]
    app.press(f"Open {files[1]}")
    app.press(f"Match to {samples[1]}")
    app.answer("It is this plate")
    assert admin.test_of(samples[1])["results"]


def test_a_class_that_fails_shows_in_samples_and_in_trends(open_app, admin):
    limits = [{"maximum": 100}, {"class_name": "pink", "maximum": 10}]
    test = {"method": own_method(admin, "[classes]\npink = []"), "limits": limits}
    sample = admin.new_sample(test, sampling_point="Tap 1")
    admin.by_hand(sample, 50, classes=[{"name": "pink", "count": 50}])
    app = open_app("/samples")
    row = app.page.get_by_role("row").filter(has_text=sample)
    expect(row.locator(".v-chip").first).to_have_text("fail")
    app.visit(f"/samples/{sample}")
    expect(app.part("verdict")).to_have_text("fail")
    app.visit("/trends")
    app.sees("pink: 50 CFU/mL")
    app.sees("fail")
