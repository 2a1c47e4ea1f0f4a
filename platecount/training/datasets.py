"""Labelled plates on disk, in YOLO's layout."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from platecount.core import photos
from platecount.core.arrays import Array
from platecount.core.errors import BadInputError
from platecount.core.overlay import to_jpeg
from platecount.training.render.plate import Scene

SPLITS = ("test", "val", "valid", "train")


@dataclass(frozen=True, eq=False)
class Labelled:
    photo: Path
    boxes: Array
    """Left, top, right and bottom, as shares of the upright photo."""


def read_yolo(root: Path, split: str | None = None) -> list[Labelled]:
    """Reads `images/SPLIT`, `SPLIT/images` or `images`. A photo with no label file is bare."""
    names = [split] if split else SPLITS
    layouts = [(root / "images" / name, root / "labels" / name) for name in names]
    layouts += [(root / name / "images", root / name / "labels") for name in names]
    layouts += [] if split else [(root / "images", root / "labels")]
    for images, labels in layouts:
        if images.is_dir() and (found := photos.photos_in(images)):
            files = [(labels / photo.relative_to(images)).with_suffix(".txt") for photo in found]
            if not any(file.exists() for file in files):
                raise BadInputError(f"{labels} holds no label file for the photos in {images}")
            return [
                Labelled(photo, read_labels(file)) for photo, file in zip(found, files, strict=True)
            ]
    raise BadInputError(f"there are no photos in {layouts[0][0] if split else root / 'images'}")


def read_labels(path: Path) -> Array:
    """The boxes of one file, whose lines are boxes or outlines."""
    lines = path.read_text("utf-8-sig", errors="replace").splitlines() if path.exists() else []
    boxes = []
    for number, line in enumerate(lines, 1):
        try:
            boxes += [_box(np.array(line.split()[1:], float))] if line.strip() else []
        except ValueError as error:
            expected = "a class, then a box or an outline in shares from 0 to 1"
            raise BadInputError(
                f"{path}, line {number}: expected {expected}, not {line[:60]!r}"
            ) from error
    # Some labelling tools export every line twice.
    return np.unique(np.array(boxes).reshape(-1, 4), axis=0)


def _box(values: Array) -> Array:
    if len(values) < 4 or not (np.abs(values - 0.5) < 0.6).all():
        raise ValueError
    points = values.reshape(-1, 2)
    if len(points) == 2:
        points = points[0] + points[1] * [[-0.5], [0.5]]
    return np.concatenate([points.min(axis=0), points.max(axis=0)])


def write_scene(scene: Scene, root: Path, split: str, name: str) -> Path:
    """Writes the photo, its boxes, and its outlines and artefacts. Returns the photo's path."""
    photo, labels, truth = (
        root / kind / split / f"{name}{suffix}"
        for kind, suffix in (("images", ".jpg"), ("labels", ".txt"), ("truth", ".json"))
    )
    for path in (photo, labels, truth):
        path.parent.mkdir(parents=True, exist_ok=True)
    photo.write_bytes(to_jpeg(scene.photo, 95))
    corners = (scene.boxes.reshape(-1, 2, 2) / scene.photo.shape[1::-1]).clip(0, 1)
    rows = np.hstack([corners.mean(axis=1), corners[:, 1] - corners[:, 0]])
    np.savetxt(labels, rows, "0 %.6f %.6f %.6f %.6f")
    outlines = scene.outlines.astype(float).round(1).tolist()
    artefacts = scene.artefact_boxes.astype(float).round(1).tolist()
    description = {
        "colonies": [
            {"species": k, "outline": o}
            for k, o in zip(scene.species.tolist(), outlines, strict=True)
        ],
        "artefacts": [
            {"kind": k, "box": b} for k, b in zip(scene.artefact_kinds, artefacts, strict=True)
        ],
        "confluent": bool(scene.maps[2].any()),
    }
    truth.write_text(json.dumps(description))
    return photo
