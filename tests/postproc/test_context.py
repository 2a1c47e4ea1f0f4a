from dataclasses import replace

from platecount_common.models.bundle import ContextSettings
from platecount_common.plate.options import CountOptions
from platecount_postproc.judge import judge
from tests.postproc.plates import SETTINGS, Spot, grid, measured

CONTEXT = ContextSettings(sure_score=0.7, likeness=0.3, half_support=3, gain=1.5, overlap_iou=0.3)
FAINT = Spot(150, 500, score=0.35)


def is_counted(spot, others):
    thresholds = SETTINGS.thresholds.model_copy(update={"context": CONTEXT})
    settings = SETTINGS.model_copy(update={"thresholds": thresholds}).model_dump_json()
    plate = replace(measured([spot, *others]), settings=settings)
    return judge(plate, CountOptions()).colonies.counted[0]


def test_a_faint_spot_counts_among_many_like_it_and_not_alone():
    assert is_counted(FAINT, grid(30))
    assert not is_counted(FAINT, [])


def test_colonies_of_another_size_or_colour_do_not_speak_for_it():
    assert not is_counted(FAINT, grid(30, radius=35))
    assert not is_counted(FAINT, grid(30, colour=(20, 20, 30)))


def test_a_second_box_on_a_sure_colony_gains_nothing():
    sure = grid(30)
    assert not is_counted(replace(FAINT, x=sure[0].x + 5, y=sure[0].y), sure)
