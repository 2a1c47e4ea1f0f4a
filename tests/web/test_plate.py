from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from platecount.training.synthetic.scenes import render_plate
from platecount_common.imaging.overlay import to_jpeg
from tests.client import PASSWORD
from tests.support import eventually, plate
from tests.web.browsing import centre


@pytest.fixture
def dish(admin):
    """A counted plate, with the places of its colonies."""
    sample = admin.new_sample()
    plate_id = admin.by_photo(sample, plate())["id"]
    result = admin.GetPlateResult(plate_id=plate_id)
    colonies = [
        centre(colony)
        for colony in result["colonies"]
        if colony["counted"] and not colony["unsure"]
    ]
    apart = [
        (x, y) for x, y in colonies if sum(abs(x - a) + abs(y - b) < 50 for a, b in colonies) == 1
    ]
    bare = max(
        ((x, y) for x in range(300, 800, 20) for y in range(300, 800, 20)),
        key=lambda p: min(abs(p[0] - x) + abs(p[1] - y) for x, y in colonies),
    )

    def stored():
        now = admin.GetPlate(plate_id=plate_id)
        return now["readings"][now["reported_reading"] - 1]

    return SimpleNamespace(
        id=plate_id,
        sample=sample,
        count=result["count"],
        outline=result["dish"],
        colonies=apart,
        bare=bare,
        stored=stored,
    )


@pytest.fixture
def open_plate(browse, admin, dish):
    def opened(role="technician", **options):
        person = admin.person(role)
        app = browse(**options).log_in(person.name, f"/plates/{dish.id}")
        app.name = person.name
        app.counts(dish.count)
        return app

    return opened


def agrees(app, dish):
    """The count on screen is the one stored."""
    app.saved()
    app.counts(dish.stored()["count"])
    return dish.stored()["count"]


def test_each_tool_moves_the_count_and_the_server_agrees(open_plate, dish, admin):
    app = open_plate()
    app.click_photo(*dish.bare)
    assert agrees(app, dish) == dish.count + 1
    expect(app.part("cfu")).to_have_text(f"{dish.count + 1} CFU/mL")
    app.keys("s")
    app.click_photo(*dish.colonies[0])
    assert agrees(app, dish) == dish.count + 2
    app.keys("z", "Control+z")
    assert agrees(app, dish) == dish.count
    app.keys("Shift+Z", "l")
    left = [(300, 300), (550, 300), (550, 800), (300, 800)]
    right = [(600, 300), (850, 300), (850, 800), (600, 800)]
    app.drag_photo(*left)
    app.press("Remove X")
    after_lasso = agrees(app, dish)
    app.drag_photo(*right)
    app.keys("e")
    assert agrees(app, dish) < after_lasso < dish.count
    app.sees("of the agar, and scaled up")
    app.keys("d")
    before, (x, y) = dish.stored()["count"], (dish.outline["x"], dish.outline["y"])
    handle = app.page.locator(".handle").nth(1).bounding_box()
    app.page.mouse.move(handle["x"] + handle["width"] / 2, handle["y"] + handle["height"] / 2)
    app.page.mouse.down()
    app.page.mouse.move(*app.on_screen(x + 400, y), steps=3)
    app.page.mouse.up()
    assert agrees(app, dish) < before
    assert admin.GetPlateResult(plate_id=dish.id)["dish"]["major"] == pytest.approx(400, abs=4)


def test_the_keyboard_alone_is_enough(open_plate, dish, admin):
    app = open_plate()
    canvas = app.page.get_by_role("application").locator("canvas")
    app.page.keyboard.down("h")
    expect(canvas).to_be_hidden()
    app.page.keyboard.up("h")
    expect(canvas).to_be_visible()
    app.keys("+", "ArrowLeft", " ")
    assert abs(agrees(app, dish) - dish.count) == 1
    app.keys("0", "l", " ", *["ArrowRight"] * 8, " ", *["ArrowUp"] * 8, " ", "e")
    agrees(app, dish)
    app.keys("d", "Shift+ArrowLeft", "Shift+ArrowDown", "Enter")
    agrees(app, dish)
    assert [edit["kind"] for edit in dish.stored()["edits"][1:]] == ["exclude", "move_dish"]
    app.keys("Enter")
    eventually(lambda: admin.GetPlate(plate_id=dish.id)["state"] == "reviewed")


def test_one_key_steps_through_the_unsure(browse, admin):
    difficult = render_plate(26, colonies=120).photo
    plate_id = admin.by_photo(admin.new_sample(), to_jpeg(difficult))["id"]
    unsure = admin.GetPlateResult(plate_id=plate_id)["unsure_count"]
    app = browse().log_in(admin.person("technician").name, f"/plates/{plate_id}")
    app.sees(f"Check {unsure} unsure")
    app.keys("n", *["y"] * unsure)
    app.saved()
    assert admin.GetPlateResult(plate_id=plate_id)["unsure_count"] == 0


def test_touch_on_a_tablet(open_plate, dish):
    app = open_plate(viewport={"width": 820, "height": 1180}, has_touch=True, is_mobile=True)
    app.page.touchscreen.tap(*app.on_screen(*dish.colonies[0]))
    assert agrees(app, dish) == dish.count - 1
    span = app.on_screen(100, 0)[0] - app.on_screen(0, 0)[0]
    touch = app.page.context.new_cdp_session(app.page)
    for kind, gap in (("touchStart", 50), ("touchMove", 75), ("touchMove", 100), ("touchEnd", 0)):
        points = [{"x": 410 + side * gap, "y": 400, "id": side + 1} for side in (-1, 1) if gap]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    eventually(
        lambda: (
            app.on_screen(100, 0)[0] - app.on_screen(0, 0)[0] == pytest.approx(2 * span, rel=0.05)
        ),
        5,
    )
    assert agrees(app, dish) == dish.count - 1
    app.is_accessible()


def test_edits_survive_a_dropped_connection_and_a_reload(open_plate, dish):
    app = open_plate()
    app.page.route("**/EditPlate", lambda route: route.abort())
    app.click_photo(*dish.colonies[0])
    app.sees("There is no connection")
    app.keys("Enter")
    app.sees("cannot be accepted until your corrections are saved")
    app.page.reload()
    app.counts(dish.count - 1)
    assert dish.stored()["count"] == dish.count
    app.press("Samples")
    app.sees("are not saved yet")
    app.page.unroute("**/EditPlate")
    app.press(dish.sample)
    app.counts(dish.count - 1)
    assert agrees(app, dish) == dish.count - 1


def test_edits_survive_an_expired_log_in(open_plate, dish, admin):
    app = open_plate()
    app.page.route("**/EditPlate", lambda route: route.abort())
    app.click_photo(*dish.colonies[0])
    admin.UpdateUser(name=app.name, full_name="Changing an account ends its sessions")
    app.page.unroute("**/EditPlate")
    app.sees("Your log-in has run out")
    app.answer("Log in", {"Password": PASSWORD})
    assert agrees(app, dish) == dish.count - 1


def test_the_second_of_two_people_is_told_and_keeps_their_work(open_plate, dish, admin):
    first, second = open_plate(), open_plate()
    first.click_photo(*dish.bare)
    first.saved()
    second.page.route("**/EditPlate", lambda route: route.abort())
    second.keys("s")
    second.click_photo(*dish.colonies[0])
    second.keys("a")
    second.click_photo(dish.colonies[0][0] + 1, dish.colonies[0][1] + 1)
    second.counts(dish.count)
    second.page.unroute("**/EditPlate")
    second.sees("Someone else has corrected this plate")
    assert dish.stored()["count"] == dish.count + 1
    second.press("Add mine to theirs")
    assert agrees(second, dish) == dish.count + 1
    add, split, remove = dish.stored()["edits"]
    assert (add["kind"], split["kind"], remove["kind"]) == ("add", "split", "remove")
    colonies = {
        colony["id"]: colony for colony in admin.GetPlateResult(plate_id=dish.id)["colonies"]
    }
    assert centre(colonies[remove["colony_ids"][0]]) == pytest.approx(dish.colonies[0], abs=15)


def test_colour_classes_are_picked_from_the_gallery_and_colonies_relabelled(
    open_plate, dish, admin
):
    app = open_plate("admin")
    app.press("Gallery")
    app.press("Pick a colour class")
    app.page.get_by_role("button", name="Colony ").first.click()
    app.is_accessible()
    app.press("Use 1 example")
    app.answer("Save", {"Class": "dark"})
    app.fill({"Class to add or relabel as": "other"})
    before = admin.test_of(dish.sample)["results"][1]
    assert (before["class_name"], before["value"] > 20) == ("dark", True)
    app.press("Relabel")
    dark = next(
        c
        for c in admin.GetPlateResult(plate_id=dish.id)["colonies"]
        if c["counted"] and c["label"] == "dark"
    )
    app.click_photo(*centre(dark))
    app.saved()
    assert admin.test_of(dish.sample)["results"][1]["value"] == before["value"] - 1
