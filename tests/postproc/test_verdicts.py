import numpy as np
import pytest

from platecount_common.errors import BadInputError
from platecount_common.plate.dish import Dish
from tests.postproc.plates import Spot, grid, judged

BLUE = (30, 90, 200)
NO_DISH = {"dish": Dish.whole_photo(1000, 1000)}


def test_every_object_left_out_says_why():
    result = judged(
        [Spot(500, 500), Spot(400, 400, score=0.1), Spot(600, 600, kind="bubble"), Spot(30, 30)]
    )
    assert result.count == 1
    assert result.colonies.reason.tolist() == ["", "low_score", "bubble", "outside_dish"]


def test_min_score_counts_weaker_detections():
    assert judged([Spot(500, 500), Spot(400, 400, score=0.1)], min_score=0.05).count == 2


def test_a_score_near_the_threshold_is_unsure_on_either_side():
    colonies = judged(
        [Spot(500, 500), Spot(400, 400, score=0.55), Spot(600, 600, score=0.45)]
    ).colonies
    assert colonies.unsure.tolist() == [False, True, True]
    assert colonies.counted.tolist() == [True, True, False]


def test_one_object_found_as_two_classes_counts_once_and_is_unsure():
    colonies = judged([Spot(500, 500, score=0.8), Spot(501, 500, classes=(0, 1))]).colonies
    assert colonies.reason.tolist() == ["other_class", ""]
    assert (colonies.label[1], colonies.unsure[1]) == ("minus", True)


def test_close_class_probabilities_are_unsure():
    assert judged([Spot(500, 500, classes=(1, 0.9)), Spot(400, 400)]).colonies.unsure.tolist() == [
        True,
        False,
    ]


def test_a_mould_and_a_colony_at_the_wall_count_by_default_but_not_in_the_papers_preset():
    spots = [*grid(30), Spot(500, 850, radius=80), Spot(996, 500, radius=4)]
    usual, paper = judged(spots), judged(spots, method="naets")
    assert usual.count == 32
    assert (usual.colonies.size_outlier[30], usual.colonies.at_wall[31]) == (True, True)
    assert paper.colonies.reason[30:].tolist() == ["size_outlier", "outside_dish"]
    assert (paper.count, paper.provenance.method_version) == (30, "naets/1")


def test_sizes_come_from_the_outline_and_the_stated_dish():
    colonies = judged([Spot(500, 500, radius=20)], dish_mm=55).colonies
    assert colonies.diameter_mm[0] == pytest.approx(2.2, rel=0.01)
    assert colonies.area_mm2[0] == pytest.approx(np.pi * 1.1**2, rel=0.01)
    assert colonies.roundness[0] == pytest.approx(1, abs=0.01)


def test_without_a_dish_there_are_no_sizes_to_report_or_filter_by():
    assert judged(grid(3), NO_DISH).to_dict()["colonies"][0]["diameter_mm"] is None
    result = judged(grid(3), NO_DISH, min_diameter_mm=50)
    assert (result.count, result.flags) == (3, ("no_dish",))


def test_size_and_colour_filters():
    spots = [
        Spot(300, 500, 3),
        Spot(400, 500, 10),
        Spot(500, 500, 10, colour=BLUE),
        Spot(600, 500, 40),
    ]
    result = judged(spots, min_diameter_mm=1, max_diameter_mm=5, colours=("Blue",))
    assert result.colonies.reason.tolist() == ["too_small", "other_colour", "", "too_large"]


@pytest.mark.parametrize(
    "part", [{"sector": (0, 90)}, {"region": (500, 0, 1000, 0, 1000, 500, 500, 500)}]
)
def test_a_quarter_is_counted_and_scaled_up(part):
    result = judged(grid(100), **part)
    assert (result.count, result.whole_plate_count) == (25, 100)
    assert (result.colonies.box[result.colonies.counted, 0] > 500).all()


def test_a_sector_may_cross_the_top():
    assert judged(grid(100), sector=(270, 90)).count == 50


def test_the_histogram_holds_every_colony():
    result = judged([*grid(9), Spot(500, 850, radius=30)])
    assert [size.count for size in result.sizes if size.count] == [9, 1]
    assert result.sizes[-1].from_mm <= 5.39 < result.sizes[-1].to_mm


@pytest.mark.parametrize(
    "options",
    [
        {"method": "best"},
        {"min_score": 2},
        {"dish_mm": float("nan")},
        {"colours": ("teal",)},
        {"sector": (5, 5)},
        {"region": (1, 2, 3)},
    ],
)
def test_senseless_options_are_refused(options):
    with pytest.raises(BadInputError):
        judged([], **options)
