"""Data sets as labelling tools export them."""

import json

import pytest

from platecount.training.datasets.check import check
from platecount.training.datasets.findings import Fault
from tests.photo_forms import ODD_EXIF, raw, with_segment
from tests.support import encoded
from tests.training.datasets import folders
from tests.training.datasets.folders import NAMES, drawn, put, yolo_text

SEEDS = [1, 2, 3]


def colonies(found):
    return sum(share.colonies for share in found.splits.values())


def faults(found):
    return [finding.fault for finding in found.findings if finding.fault != Fault.RARE]


@pytest.mark.parametrize(
    ("masks", "more"),
    [(1, {"attributes": {"occluded": False}}), (2, {"attributes": {"occluded": True}}), (1, {})],
)
def test_a_mask_that_is_marked_as_a_crowd_is_one_colony(tmp_path, masks, more):
    labels = folders.coco_json(SEEDS)
    for annotation in labels["annotations"][::masks]:
        annotation |= {"iscrowd": 1, "segmentation": {"counts": [1], "size": [400, 480]}} | more
    put(tmp_path / "annotations/instances_default.json", json.dumps(labels))
    for seed in SEEDS:
        put(tmp_path / f"images/default/p{seed}.jpg", drawn(seed)[0])
    found = check(tmp_path)
    assert (colonies(found), faults(found)) == (18, [])


def darknet(root, text):
    for folder, seeds in (("obj_train_data", SEEDS), ("obj_Test_data", [4])):
        for seed in seeds:
            put(root / f"{folder}/p{seed}.jpg", drawn(seed)[0])
            put(root / f"{folder}/p{seed}.txt", text(seed))
    put(root / "obj.names", "\n".join(NAMES))
    return root


def test_cvats_test_subset_is_not_trained_on(tmp_path):
    assert check(darknet(tmp_path, yolo_text)).splits["test"].colonies == 8


def test_a_set_with_no_box_is_an_error(tmp_path):
    folders.coco(tmp_path / "coco", SEEDS, [])
    empty = folders.coco_json(SEEDS) | {"annotations": []}
    put(tmp_path / "coco/annotations/instances_train2017.json", json.dumps(empty))
    for root in (tmp_path / "coco", darknet(tmp_path / "yolo", lambda _: "")):
        found = check(root)
        assert (found.passed, faults(found)) == (False, [Fault.NO_PLATES])


@pytest.mark.parametrize(
    "notes",
    [
        {"categories": [{"id": 0, "name": NAMES[0]}], "info": {"contributor": "Label Studio"}},
        [{"id": 1, "annotations": [{"result": []}], "data": {"image": "p1.jpg"}}],
        {"categories": {}, "items": [{"id": "p1", "annotations": []}]},
    ],
)
def test_another_tools_json_is_not_taken_for_coco(tmp_path, notes):
    folders.yolo(tmp_path, train=SEEDS)
    put(tmp_path / "notes.json", json.dumps(notes))
    found = check(tmp_path)
    assert (colonies(found), faults(found)) == (18, [])


def test_masks_thumbnails_and_raw_files_are_no_plates(tmp_path):
    folders.voc(tmp_path, SEEDS, [])
    for name in ("SegmentationClass/p1.png", "JPEGImages/@eaDir/p1.jpg/SYNOPHOTO_THUMB_M.jpg"):
        put(tmp_path / name, encoded(drawn(5)[0], "PNG"))
    put(tmp_path / "JPEGImages/p1.NEF", raw())
    found = check(tmp_path)
    assert (colonies(found), faults(found)) == (18, [Fault.UNUSED])


def test_odd_metadata_does_not_stop_a_check(tmp_path):
    photo = folders.yolo(tmp_path, train=SEEDS) / "images/train/p1.jpg"
    put(photo, with_segment(photo.read_bytes(), 0xE1, ODD_EXIF["software as a number"]))
    assert faults(check(tmp_path)) == []
