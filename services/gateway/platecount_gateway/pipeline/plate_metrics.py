"""Metrics of counted plates, by model version: flags, scores and the quality of photos."""

import threading
from collections.abc import Sequence

import numpy as np
from prometheus_client import Counter, Histogram

from platecount_common.plate.measurements import Detection

MOST_VERSIONS = 20
OTHER = "other"
LIKELY = 0.25
"""Below this most candidates are specks, whose number would drown any drift in the colonies."""
BY_VERSION = ["model_version"]
PLATES = Counter("platecount_plates", "Plates counted.", [*BY_VERSION, "needs_review"])
FLAGS = Counter("platecount_flags", "Flags on counted plates.", [*BY_VERSION, "flag"])
SCORE = Histogram(
    "platecount_plate_score",
    "The mean score of a plate's likely candidates.",
    BY_VERSION,
    buckets=(0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
)
BRIGHTNESS = Histogram(
    "platecount_photo_brightness",
    "The level, up to 255, that a twentieth of a dish is brighter than.",
    BY_VERSION,
    buckets=(32, 64, 96, 128, 160, 192, 224, 250),
)
BLUR = Histogram(
    "platecount_photo_blur",
    "The spread of the sharpest edges, as a share of the dish's diameter.",
    BY_VERSION,
    buckets=(0.0005, 0.001, 0.0015, 0.002, 0.003, 0.005, 0.01),
)
_named: set[str] = set()
_naming = threading.Lock()


def version_label(version: str) -> str:
    """Every training makes a version, so a process names only the first few that it meets."""
    with _naming:
        if len(_named) < MOST_VERSIONS:
            _named.add(version)
        return version if version in _named else OTHER


def detected(version: str, detection: Detection) -> None:
    label, scores = version_label(version), detection.candidates.score
    BRIGHTNESS.labels(label).observe(detection.overview.brightness)
    # A dish that cannot be measured has a blur of 1, which would swamp the mean.
    BLUR.labels(label).observe(min(detection.overview.edge_blur, 0.02))
    if len(likely := scores[scores >= LIKELY]):
        SCORE.labels(label).observe(float(np.mean(likely)))


def counted(version: str, flags: Sequence[str]) -> None:
    label = version_label(version)
    # Both, so that a share of none is 0 and not a gap.
    PLATES.labels(label, "true").inc(bool(flags))
    PLATES.labels(label, "false").inc(not flags)
    for flag in flags:
        FLAGS.labels(label, flag).inc()
