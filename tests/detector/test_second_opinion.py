from dataclasses import replace

import numpy as np
import pytest

from platecount_common.models.bundle import TEACHER, SecondOpinion
from platecount_common.models.inference.local import LocalRuntime
from platecount_common.plate.measurements import Candidates
from platecount_detector.detect import detect
from platecount_detector.second_opinion import in_doubt, join_opinions
from platecount_detector.tiling import suppress
from tests.postproc.plates import BLANK, OVERVIEW
from tests.support import plate

OPINION = SecondOpinion(doubtful_scores=(0.3, 0.7), doubtful_share=0.1, weight=0.75)


def candidates(*rows):
    """Each row is x, width and score."""
    x, width, score = np.array(rows, np.float32).reshape(-1, 3).T
    box = np.column_stack([x - width / 2, 50 - width / 2, x + width / 2, 50 + width / 2])
    return Candidates(box, score[:, None])


@pytest.mark.parametrize(
    ("sure", "doubtful", "expected"), [(0, 0, False), (0, 1, True), (30, 3, False), (30, 4, True)]
)
def test_a_plate_is_in_doubt_when_doubts_could_move_its_count(sure, doubtful, expected):
    scores = [0.9] * sure + [0.5] * doubtful + [0.1] * 20
    assert (
        in_doubt(candidates(*((0, 10, score) for score in scores)), OVERVIEW, OPINION) is expected
    )


def test_a_plate_is_in_doubt_when_it_seems_bare_or_has_growth_that_no_box_explains():
    wary = OPINION.model_copy(
        update={"fewest_sure": 2, "growth_level": 0.5, "unexplained_share": 0.005}
    )
    growth = BLANK.copy()
    growth[:6, 30:36] = 255
    grown, elsewhere = replace(OVERVIEW, growth=growth), candidates((10, 10, 0.9), (90, 10, 0.9))
    assert [in_doubt(elsewhere[:number], OVERVIEW, wary) for number in (1, 2)] == [True, False]
    assert in_doubt(elsewhere, grown, wary)
    assert not in_doubt(candidates((10, 10, 0.9), (515, 100, 0.9)), grown, wary)


def test_opinions_are_averaged_and_what_one_did_not_see_counts_as_nothing():
    first, second = (
        candidates((10, 10, 0.4), (50, 10, 0.8)),
        candidates((12, 10, 0.8), (90, 10, 0.8)),
    )
    joined = join_opinions(first, second, OPINION.weight)
    np.testing.assert_allclose(joined.score, [0.7, 0.6, 0.2], atol=1e-6)
    np.testing.assert_allclose(joined.box[:, [0, 2]].mean(axis=1), [11.5, 90, 50])


def test_concentric_boxes_are_one_colony_but_a_small_colony_on_a_large_one_is_not():
    found = candidates((50, 40, 0.9), (51, 24, 0.8), (50, 8, 0.7))
    assert suppress(found, 0.6).score.tolist() == pytest.approx([0.9, 0.8, 0.7])
    assert suppress(found, 0.6, 0.2).score.tolist() == pytest.approx([0.9, 0.7])


def test_a_plain_plate_does_not_wait_for_the_teacher(bundle):
    without_teacher = {name: path for name, path in bundle.onnx.items() if name != TEACHER}
    detection, _ = detect(plate(), LocalRuntime(without_teacher), bundle.settings.search)
    assert (detection.candidates.score > 0.5).sum() == 60
