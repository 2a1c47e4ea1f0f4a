"""Rendered plates that stand for real photos, with label files as `benchmarks/labels` has them."""

import hashlib

import numpy as np

from platecount.training.datasets.photo_labels import PhotoLabels
from tests.support import plate, scene


def labels_of(seed, use="studied", **more):
    drawn = scene(20, seed)
    rows, columns = np.nonzero(drawn.maps[0] > 0.5)
    radius = np.ptp(rows) / 2
    dish = {"x": columns.mean(), "y": rows.mean(), "major": radius, "minor": radius, "angle": 0}
    radii = np.ptp(drawn.outlines, axis=1).mean(axis=1) / 2
    fields = {
        "sha256": hashlib.sha256(plate(20, seed=seed)).hexdigest(),
        "photo": f"{seed}.jpg",
        "laboratory": f"laboratory {seed}",
        "use": use,
        "width": 1100,
        "height": 1100,
        "kind": "plain",
        "verdict": "countable",
        "areas": [{"what": "dish", "shape": "round", **dish}],
        "colonies": np.column_stack([drawn.outlines.mean(axis=1), radii]).tolist(),
        "undecided": [],
        "undecided_regions": [],
        "confluent_regions": [],
        "labelled_within": None,
    }
    return PhotoLabels(**fields | more)


def write_labelled_photo(root, seed, use):
    labels = labels_of(seed, use)
    for folder in ("photos", "labels"):
        (root / folder).mkdir(exist_ok=True)
    (root / "photos" / labels.photo).write_bytes(plate(20, seed=seed))
    (root / "labels" / f"{labels.sha256}.json").write_text(labels.model_dump_json())
    return root / "photos" / labels.photo
