from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platecount.training.datasets import Labelled, read_dataset
from platecount.training.datasets.splitting import hold_out
from platecount_common.imaging.overlay import to_jpeg
from tests.training.datasets.folders import NAMES, drawn, put, yolo, yolo_text


def plate(number, classes):
    return [Labelled(Path(f"{number}.jpg"), np.zeros((len(classes), 4)), np.array(classes, str))]


def names(plates):
    return sorted(plate.photo.stem for plate in plates)


@pytest.mark.parametrize(("plates", "held"), [(1, 0), (2, 1), (5, 1), (10, 2), (44, 9)])
def test_about_a_fifth_is_held_out(plates, held):
    assert len(hold_out([plate(n, ["colony"] * (n + 1)) for n in range(plates)])) == held


@given(st.lists(st.lists(st.sampled_from("abcde"), max_size=4), max_size=25), st.randoms())
def test_every_class_stays_in_training_and_the_order_of_plates_is_of_no_account(classes, random):
    plates = [plate(number, each) for number, each in enumerate(classes)]
    held = hold_out(plates)
    kept = [each[0] for each in plates if each not in held]
    assert {name for one in kept for name in one.names} == {name for one in classes for name in one}
    assert hold_out(random.sample(plates, len(plates))) == held


COPIES = {
    "the same": lambda pixels: to_jpeg(pixels),
    "re-encoded": lambda pixels: to_jpeg(pixels, 50),
    "stretched": lambda pixels: to_jpeg(cv2.resize(pixels, (320, 320)), 80),
    "turned": lambda pixels: to_jpeg(np.rot90(pixels).copy()),
    "mirrored and darker": lambda pixels: to_jpeg((pixels[::-1] * 0.8).astype(np.uint8)),
}


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_of_a_test_plate_is_never_learned_from(tmp_path, copy):
    yolo(tmp_path, train=[1, 2], val=[3], test=[4])
    put(tmp_path / "images/train/other.jpg", COPIES[copy](drawn(4)[0]))
    put(tmp_path / "labels/train/other.txt", yolo_text(4))
    dataset = read_dataset(tmp_path)
    assert (names(dataset.train), names(dataset.test)) == (["p1", "p2"], ["p4"])
    assert "other.jpg: in train, it shows the same plate as images/test/p4.jpg" in dataset.notes[0]


def test_one_more_colony_on_the_same_rig_makes_another_plate(tmp_path):
    yolo(tmp_path, train=[1], val=[2], test=[4])
    grown = cv2.circle(drawn(4)[0].copy(), (240, 200), 5, (255, 0, 255), -1)
    put(tmp_path / "images/train/other.jpg", cv2.circle(grown, (240, 200), 3, (0, 0, 0), -1))
    put(tmp_path / "labels/train/other.txt", yolo_text(4))
    assert names(read_dataset(tmp_path).train) == ["other", "p1"]


@pytest.mark.parametrize("pattern", ["{}_jpg.rf.{:032x}", "{}_tile_{}", "{}-aug{}"])
def test_tiles_and_augmented_copies_are_held_out_together(tmp_path, pattern):
    for seed, source in enumerate("aaabbb", 1):
        name = pattern.format(source, seed)
        put(tmp_path / f"images/{name}.jpg", drawn(seed)[0])
        put(tmp_path / f"labels/{name}.txt", yolo_text(seed))
    dataset = read_dataset(tmp_path)
    assert [name[0] for name in names(dataset.val) + names(dataset.train)] == list("aaabbb")


@pytest.mark.parametrize("repeated", ["train", "test"])
def test_a_val_that_only_repeats_another_split_is_made_anew(tmp_path, repeated):
    yolo(tmp_path, train=[1, 2], test=[3])
    splits = f"val: images/{repeated}\ntrain: images/train\ntest: images/test"
    put(tmp_path / "data.yaml", f"{splits}\nnames: {NAMES}")
    dataset = read_dataset(tmp_path)
    assert list(map(names, (dataset.train, dataset.val, dataset.test))) == [["p2"], ["p1"], ["p3"]]
