"""Small data sets of rendered plates, written in each format."""

import json
from functools import cache

import numpy as np

from platecount.training.synthetic.scenes import render_plate
from platecount_common.imaging.overlay import to_jpeg

WIDTH, HEIGHT = 480, 400
NAMES = ["E. coli", "S. aureus"]


@cache
def drawn(seed):
    """Pixels, boxes in pixels, and their classes."""
    scene = render_plate(seed, (WIDTH, HEIGHT), 4 + seed, 4, plain=True)
    boxes = scene.boxes.round().astype(int)
    return scene.photo, boxes, [NAMES[index % 2] for index in range(len(boxes))]


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        content = to_jpeg(content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def yolo_text(seed):
    _, boxes, classes = drawn(seed)
    corners = boxes.reshape(-1, 2, 2) / (WIDTH, HEIGHT)
    rows = np.hstack([corners.mean(axis=1), corners[:, 1] - corners[:, 0]]).tolist()
    return "".join(
        f"{NAMES.index(name)} {' '.join(map(str, row))}\n"
        for name, row in zip(classes, rows, strict=True)
    )


def yolo(root, **splits):
    for split, seeds in splits.items():
        for seed in seeds:
            put(root / f"images/{split}/p{seed}.jpg", drawn(seed)[0])
            put(root / f"labels/{split}/p{seed}.txt", yolo_text(seed))
    put(root / "data.yaml", f"names: {NAMES}")
    return root


def roboflow(root, train, test):
    for split, seeds in (("train", train), ("test", test)):
        for seed in seeds:
            name = f"p{seed}_jpg.rf.{seed:032x}"
            put(root / f"{split}/images/{name}.jpg", drawn(seed)[0])
            put(root / f"{split}/labels/{name}.txt", yolo_text(seed))
    put(root / "README.roboflow.txt", "Exported")
    put(root / "data.yaml", f"train: ../train/images\ntest: ../test/images\nnames: {NAMES}")


def darknet(root, train, test):
    for folder, seeds in (("monday", train), ("tuesday", test)):
        for seed in seeds:
            put(root / f"{folder}/P{seed}.JPG", drawn(seed)[0])
            put(root / f"{folder}/p{seed}.txt", yolo_text(seed).replace("\n", "\r\n"))
    put(root / "train.txt", "".join(f"C:\\lab\\monday\\P{seed}.JPG\n" for seed in train))
    put(root / "lab.yml", "path: /elsewhere\ntrain: train.txt\ntest: [tuesday]\nnames:")
    put(root / "classes.txt", "\n".join(NAMES))


def xywh(box):
    return [int(value) for value in (*box[:2], *(box[2:] - box[:2]))]


def coco_json(seeds):
    return {
        "images": [
            {"id": seed, "file_name": f"p{seed}.jpg", "width": WIDTH, "height": HEIGHT}
            for seed in seeds
        ],
        "annotations": [
            {"image_id": seed, "category_id": NAMES.index(name) + 1, "bbox": xywh(box)}
            for seed in seeds
            for box, name in zip(*drawn(seed)[1:], strict=True)
        ],
        "categories": [{"id": i, "name": name} for i, name in enumerate(["colonies", *NAMES])],
    }


def coco(root, train, test):
    for split, seeds in (("train2017", train), ("test2017", test)):
        put(root / f"annotations/instances_{split}.json", json.dumps(coco_json(seeds)))
        for seed in seeds:
            put(root / f"{split}/p{seed}.jpg", drawn(seed)[0])


def voc_xml(boxes, classes, size=(WIDTH, HEIGHT)):
    sides = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    objects = "".join(
        f"<object><name>{name}</name><bndbox>{sides.format(*box)}</bndbox></object>"
        for box, name in zip(boxes, classes, strict=True)
    )
    frame = "<size><width>{}</width><height>{}</height></size>".format(*size)
    return f"<annotation><filename>renamed.jpg</filename>{frame}{objects}</annotation>"


def voc(root, train, test):
    for split, seeds in (("train", train), ("test", test)):
        put(root / f"ImageSets/Main/{split}.txt", "\n".join(f"p{seed}" for seed in seeds))
        for seed in seeds:
            put(root / f"JPEGImages/p{seed}.jpg", drawn(seed)[0])
            put(root / f"Annotations/p{seed}.xml", voc_xml(*drawn(seed)[1:]))


def agar_json(seed):
    labels = [
        {"class": name} | dict(zip(("x", "y", "width", "height"), xywh(box), strict=True))
        for box, name in zip(*drawn(seed)[1:], strict=True)
    ]
    return {"colonies_number": len(labels), "labels": labels}


def agar(root, train, test):
    for split, seeds in (("train", train), ("test", test)):
        for seed in seeds:
            put(root / f"images/{split}/p{seed}.jpg", drawn(seed)[0])
            put(root / f"native/p{seed}.json", json.dumps(agar_json(seed)))


def adbc_table(seeds):
    rows = ["label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height"]
    rows += [
        ",".join(map(str, [name, *xywh(box), f"p{seed}.jpg", WIDTH, HEIGHT]))
        for seed in seeds
        for box, name in zip(*drawn(seed)[1:], strict=True)
    ]
    return "\n".join(rows)


def adbc(root, train, test):
    put(root / "boxes.csv", adbc_table([*train, *test]))
    for split, seeds in (("train", train), ("test", test)):
        for seed in seeds:
            put(root / f"{split}/p{seed}.jpg", drawn(seed)[0])
