from pathlib import Path

import numpy as np
import pytest

from platecount.training.datasets import Labelled, read_labels, read_split
from platecount.training.metrics.comparing import Compared
from platecount.training.metrics.evaluation import score
from tests.postproc.plates import Spot, grid, judged
from tests.refusals import refused


def compared(truth, found):
    return Compared.of(
        Labelled(Path("plate.jpg"), judged(truth).colonies.box / 1000), judged(found)
    )


def test_a_perfect_count_of_a_crowded_plate_scores_one():
    scores = score([compared(grid(900, radius=5), grid(900, radius=5))])
    assert (scores.ap50, scores.map, scores.count_error) == pytest.approx((1, 1, 0))


def test_missed_and_invented_colonies_cost_what_they_should():
    scores = score(
        [compared(grid(100), [*grid(100)[:50], Spot(500, 900, score=0.7)]), compared([], [])]
    )
    assert (scores.recall, scores.precision, scores.count_error) == pytest.approx(
        (0.5, 50 / 51, 0.49)
    )
    assert scores.ap50 == pytest.approx(0.5, abs=0.01)


def test_labels_may_be_boxes_or_outlines_and_a_repeated_line_is_one_colony(tmp_path):
    lines = "\ufeff0 0.5 0.5 0.2 0.2\r\n\r\n0 0.5 0.5 0.2 0.2\r\n1\t0.1 0.1 0.2 0.1 0.2 0.3"
    (tmp_path / "a.txt").write_text(lines, "utf-8")
    np.testing.assert_allclose(
        read_labels(tmp_path / "a.txt"), [[0.1, 0.1, 0.2, 0.3], [0.4, 0.4, 0.6, 0.6]]
    )


@pytest.mark.parametrize("line", ["0 512 300 20 20", "0 0.5 0.5", "0 0.5 0.5 0.1 wide"])
def test_a_bad_label_names_its_line(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"0 0.5 0.5 0.1 0.1\n{line}\n")
    with refused("DATASET_INVALID", "line 2"):
        read_labels(tmp_path / "a.txt")


def test_photos_with_no_labels_at_all_are_not_taken_for_bare_plates(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images/a.jpg").touch()
    with refused("DATASET_EMPTY"):
        read_split(tmp_path)


def test_scoring_a_plate_in_chunks_changes_no_score(monkeypatch):
    random = np.random.default_rng(0)
    places = random.uniform(350, 650, (400, 2))
    shifted = np.vstack([places[:350], places[:100]]) + random.normal(0, 2.5, (450, 2))
    found = [Spot(x, y, score=random.uniform(0.3, 1)) for x, y in shifted]
    plates = [compared([Spot(x, y) for x, y in places], found), compared(grid(70), [])]
    in_chunks = score(plates)
    monkeypatch.setattr("platecount.training.metrics.average_precision.CHUNK", 10**6)
    assert 0.1 < in_chunks.map < 0.9
    assert in_chunks == score(plates)


def test_a_plate_with_only_a_species_scores_classes_and_no_counts():
    labelled = Labelled(Path("plate.jpg"), np.empty((0, 4)), species="Plus")
    result = judged([*grid(4)[:3], Spot(500, 800, classes=(0, 1))])
    scores = score([Compared.of(labelled, result)])
    assert (scores.class_accuracy, scores.count_error, scores.precision) == (0.75, None, None)
