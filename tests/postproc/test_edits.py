import pytest

from platecount_common.errors import BadInputError
from platecount_common.plate.dish import Dish
from platecount_common.plate.options import ColourClass
from platecount_common.plate.review import Circle, Edit
from tests.postproc.plates import Spot, grid, judged
from tests.postproc.test_triage import HALF
from tests.refusals import refused

SPOTS = [Spot(400, 500), Spot(600, 500), Spot(500, 600, score=0.45)]
PAIR = (Circle(395, 500, 5), Circle(405, 500, 5))


def test_remove_keep_and_relabel():
    colonies = judged(
        SPOTS,
        edits=[Edit("remove", (0,)), Edit("keep", (2,)), Edit("relabel", (1,), label="minus")],
    ).colonies
    assert (colonies.reason.tolist(), colonies.label.tolist()) == (
        ["removed", "", ""],
        ["plus", "minus", "plus"],
    )
    assert not colonies.unsure.any()


def test_split_and_added_colonies_are_manual_circles_that_later_edits_can_name():
    result = judged(
        SPOTS,
        edits=[
            Edit("split", (0,), PAIR),
            Edit("add", circles=PAIR[:1], label="minus"),
            Edit("remove", (3,)),
        ],
    )
    manual = result.colonies[result.colonies.manual]
    assert (manual.id.tolist(), manual.counted.tolist(), manual.label.tolist()) == (
        [3, 4, 5],
        [False, True, True],
        ["plus", "plus", "minus"],
    )
    assert (result.count, result.colonies.reason[0], manual.diameter_mm[0]) == (
        3,
        "split",
        pytest.approx(0.9),
    )


def test_a_colony_can_be_added_to_a_plate_where_nothing_was_found():
    assert judged([], edits=[Edit("add", circles=PAIR, label="plus")]).count == 2


def test_moving_the_dish_changes_what_is_on_it():
    assert judged(
        SPOTS, edits=[Edit("move_dish", dish=Dish("round", 300, 500, 200, 200, 0))]
    ).colonies.counted.tolist() == [True, False, False]


def test_excluding_a_spreader_scales_the_rest_up_and_clears_its_flag():
    result = judged(
        grid(100),
        {"confluent": HALF},
        [Edit("exclude", polygon=(0, 0, 500, 0, 500, 1000, 0, 1000))],
    )
    assert (result.count, result.whole_plate_count, result.flags) == (50, 100, ())


def test_colour_classes_follow_the_nearest_example():
    classes = (
        ColourClass("pink", (220, 110, 150)),
        ColourClass("blue", (30, 60, 160, 40, 140, 170)),
    )
    spots = [
        Spot(300 + 100 * i, 500, colour=c)
        for i, c in enumerate([(210, 100, 150), (45, 130, 165), (240, 235, 150)])
    ]
    assert judged(spots, classes=classes).colonies.label.tolist() == ["pink", "blue", "other"]


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "remove", "colony_ids": (3,)},
        {"kind": "add", "circles": (Circle(5000, 0, 5),), "label": "plus"},
    ],
)
def test_an_edit_of_what_is_not_there_is_refused(fields):
    with refused("EDIT_INVALID"):
        judged(SPOTS, edits=[Edit(**fields)])


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "split", "colony_ids": (0,), "circles": PAIR[:1]},
        {"kind": "exclude", "polygon": (0, 0, 1000, 0, 1000, 1000, 0, 1000)},
        {"kind": "paint"},
    ],
)
def test_an_edit_that_makes_no_sense_is_refused(fields):
    with pytest.raises(BadInputError):
        judged(SPOTS, edits=[Edit(**fields)])


def test_a_colony_that_was_added_before_there_were_classes_is_of_an_unknown_class():
    colonies = judged(SPOTS, edits=[Edit("add", circles=PAIR)]).colonies
    assert colonies.label[colonies.manual].tolist() == ["unknown"] * 2
