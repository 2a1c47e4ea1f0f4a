import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from platecount.training.datasets import YoloWriter, read_dataset, read_split
from tests.refusals import refused
from tests.support import encoded
from tests.training.datasets import folders
from tests.training.datasets.folders import HEIGHT, NAMES, WIDTH, drawn, put


def assert_is(plate, seed):
    _, boxes, classes = drawn(seed)
    np.testing.assert_allclose(plate.boxes * ([WIDTH, HEIGHT] * 2), boxes, atol=0.01)
    assert plate.classes.tolist() == classes


def turned(pixels, orientation):
    """A photo's bytes, stored so that EXIF's orientation brings it upright."""
    image = Image.fromarray(pixels)
    image.getexif()[ExifTags.Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)
    stored, exif = ImageOps.exif_transpose(image), Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return stored, encoded(stored, "JPEG", exif=exif)


@pytest.mark.parametrize("layout", ["yolo", "roboflow", "darknet", "coco", "voc", "agar", "adbc"])
def test_every_format_gives_the_same_plates(tmp_path, layout):
    getattr(folders, layout)(tmp_path, train=[1, 2], test=[3])
    dataset = read_dataset(tmp_path)
    assert dataset.names == tuple(NAMES)
    for plate, seed in zip(dataset.val + dataset.train + dataset.test, (1, 2, 3), strict=True):
        assert_is(plate, seed)
    assert len(dataset.notes) == 1
    (scored,), _ = read_split(tmp_path)
    assert_is(scored, 3)


@pytest.mark.parametrize(
    ("layout", "path"),
    [("agar", "native"), ("coco", "annotations/instances_test2017.json"), ("yolo", "data.yaml")],
)
def test_the_labels_themselves_may_be_named(tmp_path, layout, path):
    getattr(folders, layout)(tmp_path, train=[1], test=[3])
    (plate,), _ = read_split(tmp_path / path)
    assert_is(plate, 3)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_boxes_drawn_on_the_upright_photo_stay_where_they_are(tmp_path, orientation):
    put(tmp_path / "a.jpg", turned(drawn(1)[0], orientation)[1])
    put(tmp_path / "a.xml", folders.voc_xml(*drawn(1)[1:]))
    assert_is(read_dataset(tmp_path).train[0], 1)


@pytest.mark.parametrize("orientation", range(5, 9))
def test_boxes_from_a_tool_that_ignores_exif_are_turned_upright(tmp_path, orientation):
    pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    pixels[40:80, 100:200] = 255
    stored, content = turned(pixels, orientation)
    put(tmp_path / "a.jpg", content)
    put(tmp_path / "a.xml", folders.voc_xml([stored.getbbox()], ["a"], stored.size))
    (plate,) = read_dataset(tmp_path).train
    np.testing.assert_allclose(plate.boxes * ([WIDTH, HEIGHT] * 2), [[100, 40, 200, 80]])


def test_labels_follow_a_photo_that_was_shrunk_but_not_one_that_was_cropped(tmp_path):
    put(tmp_path / "a.xml", folders.voc_xml(*drawn(1)[1:]))
    put(tmp_path / "a.jpg", cv2.resize(drawn(1)[0], (WIDTH // 2, HEIGHT // 2)))
    assert_is(read_dataset(tmp_path).train[0], 1)
    put(tmp_path / "a.jpg", drawn(1)[0][:300])
    with refused("DATASET_INVALID", "480 x 400", "480 x 300"):
        read_dataset(tmp_path)


def test_a_plate_that_was_not_counted_is_not_taken_for_a_bare_one(tmp_path):
    folders.agar(tmp_path / "agar", [1, 2, 3], [])
    put(tmp_path / "agar/native/p2.json", '{"colonies_number": -1, "labels": []}')
    (tmp_path / "agar/native/p3.json").unlink()
    folders.coco(tmp_path / "coco", [1, 2], [])
    crowded = folders.coco_json([1, 2])
    crowded["annotations"][-1]["iscrowd"] = 1
    put(tmp_path / "coco/annotations/instances_train2017.json", json.dumps(crowded))
    for name in ("agar", "coco"):
        dataset = read_dataset(tmp_path / name)
        assert [plate.photo.name for plate in dataset.train + dataset.val] == ["p1.jpg"]
        assert "no labels, left out" in dataset.notes[0]


@pytest.mark.parametrize(
    "paths",
    [
        ["Escherichia coli/1.jpg", "escherichia_coli/day 2/1.jpg", "Bacillus cereus/1.jpg"],
        ["Escherichia_coli.jpg", "Escherichia_coli_2.jpg", "Bacillus_cereus (1).jpg"],
    ],
)
def test_a_folder_or_a_name_gives_a_plate_its_species(tmp_path, paths):
    for seed, path in enumerate([*paths, "MixSp01.jpg", "mixed/1.jpg"], 1):
        put(tmp_path / "images/train" / path, drawn(seed)[0])
    dataset = read_dataset(tmp_path)
    assert sorted(plate.species for plate in dataset.train) == [
        "Bacillus cereus",
        "Escherichia coli",
    ]
    assert [plate.species for plate in dataset.val] == ["Escherichia coli"]


def test_photos_that_are_only_numbered_are_no_data_set(tmp_path):
    for name in ("IMG_001", "IMG_002", "dirty_lid"):
        put(tmp_path / f"{name}.jpg", drawn(1)[0])
    with refused("DATASET_EMPTY"):
        read_dataset(tmp_path)


def test_a_copied_data_set_reads_its_own_photos(tmp_path):
    original = folders.yolo(tmp_path / "original", train=[1])
    put(original / "data.yaml", f"path: {original}\ntrain: images/train\nnames: {NAMES}")
    copy = shutil.copytree(original, tmp_path / "copy")
    assert [plate.photo for plate in read_dataset(copy).train] == [copy / "images/train/p1.jpg"]


def test_a_description_may_lie_apart_from_its_photos(tmp_path):
    plates = folders.yolo(tmp_path / "plates", train=[1])
    put(tmp_path / "runs/lab.yaml", f"path: {plates}\ntrain: images/train\nnames: {NAMES}")
    assert_is(read_dataset(tmp_path / "runs/lab.yaml").train[0], 1)


def test_links_are_followed_but_not_in_circles(tmp_path):
    real, root = folders.yolo(tmp_path / "real", train=[1]), tmp_path / "linked"
    root.mkdir()
    for name in ("images", "labels", "data.yaml"):
        (root / name).symlink_to(real / name)
    (root / "again").symlink_to(root)
    (plate,) = read_dataset(root).train
    assert_is(plate, 1)


def test_a_split_with_no_labels_is_never_scored_as_another(tmp_path):
    folders.yolo(tmp_path, train=[1], test=[2], monday=[3])
    shutil.rmtree(tmp_path / "labels/test")
    with refused("DATASET_EMPTY", "'test'", "from train"):
        read_split(tmp_path)
    assert_is(read_split(tmp_path, "monday")[0][0], 3)


def test_what_the_writer_writes_is_read_back(tmp_path):
    writer = YoloWriter(tmp_path / "out")
    pixels, boxes, classes = drawn(1)
    writer.add("../a", turned(pixels, 6)[1], boxes, classes)
    pixels, boxes, classes = drawn(2)
    outlines = boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)
    writer.add("A", encoded(pixels, "TIFF"), outlines, classes)
    writer.add("", encoded(drawn(3)[0], "PNG"), np.empty((0, 32, 2)), [])
    writer.finish()
    dataset = read_dataset(tmp_path / "out")
    bare, first, second = sorted(dataset.train + dataset.val, key=lambda plate: len(plate.boxes))
    assert_is(first, 1)
    assert_is(second, 2)
    assert (len(bare.boxes), len(dataset.val)) == (0, 1)
    with refused("FOLDER_NOT_EMPTY"):
        YoloWriter(tmp_path / "out")


def test_a_description_that_lists_some_photos_leaves_the_others_out(tmp_path):
    folders.yolo(tmp_path, train=[1, 2, 3], test=[4, 5])
    put(tmp_path / "few.txt", "./images/train/p2.jpg")
    put(tmp_path / "data.yaml", f"train: few.txt\nval: images/test\nnames: {NAMES}")
    put(tmp_path / "labels/test/p4.txt", folders.yolo_text(4) * 2)
    assert [plate.photo.name for plate in read_dataset(tmp_path).train] == ["p2.jpg"]
    assert len(read_split(tmp_path)[0]) == 2
    put(tmp_path / "labels/test/p4.txt", "0 1")
    with refused("DATASET_INVALID", "p4.txt: line 1"):
        read_split(tmp_path)
