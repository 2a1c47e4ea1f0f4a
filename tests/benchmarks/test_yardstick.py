from collections import defaultdict

import numpy as np

from benchmarks import yardstick
from benchmarks.plates import LABELS, SET_ASIDE, TRAINED_ON
from platecount.training.datasets.photo_labels import PhotoLabels
from tests.training.labelled_photos import labels_of

FILES = sorted(LABELS.glob("*.json"))


def test_a_laboratory_is_set_aside_whole_and_only_photos_that_may_train_are_trained_on():
    uses = defaultdict(set)
    for file in FILES:
        labels = PhotoLabels.model_validate_json(file.read_bytes())
        uses[labels.laboratory].add(labels.use)
        assert file.stem == labels.sha256
        assert labels.use != TRAINED_ON or "/images/train/" in labels.photo
    set_aside = [each for each in uses.values() if SET_ASIDE in each]
    assert len(set_aside) >= 9 and all(each == {SET_ASIDE} for each in set_aside)


def test_only_the_labelled_part_is_scored_and_undecided_objects_count_for_neither_side():
    labels = labels_of(
        18,
        colonies=[(100, 100, 5), (200, 200, 5), (900, 900, 5)],
        undecided=[(300, 300, 10)],
        labelled_within=[(0, 0, 500, 500)],
    )
    found = np.array([(100, 100), (302, 301), (400, 400), (450, 450), (800, 800)])
    assert yardstick.found_and_true(labels, found) == (3, 2)
