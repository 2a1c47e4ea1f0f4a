"""The papers' pipeline: YOLOv8n on 640 px tiles at full resolution, through SAHI and PyTorch."""

import time
from pathlib import Path

import platecount.training.train  # noqa: F401  It switches Ultralytics' telemetry off.
from platecount_common.process.batches import cores

TILE, OVERLAP = 640, 100


def seconds_a_plate(photos: list[Path]) -> float:
    """In its favour: start-up is left out, and its random weights find nothing to merge."""
    import torch
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction
    from ultralytics import YOLO

    model = AutoDetectionModel.from_pretrained(
        "ultralytics", model=YOLO("yolov8n.yaml"), device="cpu", image_size=TILE
    )

    def count(photo: Path) -> None:
        get_sliced_prediction(
            str(photo),
            model,
            slice_height=TILE,
            slice_width=TILE,
            overlap_height_ratio=OVERLAP / TILE,
            overlap_width_ratio=OVERLAP / TILE,
            perform_standard_pred=False,
            verbose=0,
        )

    count(photos[0])
    # After the first call, in which Ultralytics sets fewer.
    torch.set_num_threads(cores())
    began = time.perf_counter()
    for photo in photos:
        count(photo)
    return (time.perf_counter() - began) / len(photos)
