"""The detector: an Ultralytics YOLO behind the tensor contract, and its training."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.loss import v8DetectionLoss

from platecount.core.arrays import Array
from platecount.training.learn import augment, loop
from platecount.training.render.canvas import Dice
from platecount.training.render.plate import Scene

ARCHITECTURE = Path(__file__).with_name("slim-yolo.yaml")
CROP, BATCH = 256, 12


def flatten_light(tiles: Tensor) -> Tensor:
    """Each pixel against its surroundings, so that agar colour and lighting drop out."""
    levels = torch.sqrt(tiles.permute(0, 3, 1, 2).float() + 12)
    surroundings = functional.avg_pool2d(levels, 16)
    surroundings = functional.avg_pool2d(surroundings, 7, 1, 3, count_include_pad=False)
    gain = functional.interpolate(8 / surroundings, scale_factor=16.0, mode="bilinear")
    return levels * gain - 8


class Detector(nn.Module):
    """`uint8` tiles (N, H, W, 3) to YOLO's raw head (N, 4 + classes, anchors)."""

    def __init__(self, architecture: Path = ARCHITECTURE) -> None:
        super().__init__()
        self.yolo: Any = DetectionModel(str(architecture), verbose=False)
        self.yolo.model[-1].export = self.yolo.model[-1].dynamic = True

    def forward(self, tiles: Tensor) -> Any:
        return self.yolo(flatten_light(tiles))


def train(
    detector: Detector, scenes: list[Scene], minutes: float, checkpoint: Path, rate: float = 4e-3
) -> None:
    dice = Dice(len(scenes), round(minutes))
    detector.to(loop.device())
    detector.yolo.args = SimpleNamespace(box=5.0, cls=1.5, dfl=1.0)
    criterion = v8DetectionLoss(detector.yolo, tal_topk=6)
    # The default, 6, gives small and faint colonies low scores merely for their looser boxes.
    criterion.assigner.beta = 4.0
    boxes = [scene.boxes for scene in scenes]
    # The loss weighs every colony alike, so crowded scenes would drown the sparse plates that
    # decide a release. They are also the slow ones.
    chances = 1 / np.sqrt(np.maximum([len(labels) for labels in boxes], 25))
    chances /= chances.sum()

    def batch_loss() -> Tensor:
        chosen = dice.choice(len(scenes), BATCH, p=chances)
        crops, labels = zip(*(_crop(scenes[i].photo, boxes[i], dice) for i in chosen), strict=True)
        owners = np.repeat(np.arange(BATCH), [len(rows) for rows in labels])
        targets = {
            "batch_idx": torch.from_numpy(owners).float(),
            "cls": torch.zeros(len(owners)),
            "bboxes": torch.from_numpy(np.vstack(labels)).float(),
        }
        loss: Tensor = criterion(
            detector(torch.from_numpy(np.stack(crops)).to(loop.device())), targets
        )[0]
        return loss.sum() / BATCH

    loop.fit(detector, batch_loss, minutes, checkpoint, rate)


def _crop(photo: Array, boxes: Array, dice: Dice) -> tuple[Array, Array]:
    """A training crop, and its boxes as shares of it: centre, width and height."""
    zoom = 1 if dice.chance(0.4) else dice.scale(0.82, 1.3)
    crop = augment.random_crop(dice, len(photo), CROP, zoom)
    corners = boxes.reshape(-1, 2, 2) @ crop[:, :2].T + crop[:, 2]
    centres = corners.mean(axis=1)
    corners = corners[((centres > 0) & (centres < CROP)).all(axis=1)].clip(0, CROP) / CROP
    labels = np.hstack([corners.mean(axis=1), np.abs(corners[:, 1] - corners[:, 0])])
    return augment.recolour(augment.warp(photo, crop, CROP), dice), labels
