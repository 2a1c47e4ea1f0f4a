"""An Ultralytics YOLO behind the detector's tensor contract."""

from collections.abc import Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.loss import v8DetectionLoss

from platecount.training.train.crops import Crop
from platecount.training.train.networks.lighting import flatten_light

PLAIN_LEVELS = "plain_levels"
"""In an architecture: it takes levels from 0 to 1, as one that Ultralytics trained does."""


class Yolo(nn.Module):
    """`uint8` tiles (N, H, W, 3) to YOLO's raw head (N, 4 + classes, anchors)."""

    def __init__(self, architecture: dict[str, Any], yolo: Any = None) -> None:
        super().__init__()
        self.architecture = architecture
        self.yolo: Any = yolo or DetectionModel(dict(self.architecture), verbose=False)
        head = self.yolo.model[-1]
        self.classes: int = head.nc
        head.export = head.dynamic = True
        # An end-to-end head stops at 300 objects.
        head.end2end = False
        for name, weight in head.named_parameters():
            weight.requires_grad &= not name.startswith("one2one")

    def forward(self, tiles: Tensor) -> Any:
        if not self.architecture.get(PLAIN_LEVELS):
            return self.yolo(flatten_light(tiles))
        cell = int(self.yolo.stride.max())
        below, right = ((cell - side % cell) % cell for side in tiles.shape[1:3])
        return self.yolo(functional.pad(tiles.permute(0, 3, 1, 2) / 255, (0, right, 0, below)))

    def loss(self, tiles: Tensor, crops: Sequence[Crop]) -> Tensor:
        owners = np.repeat(np.arange(len(crops)), [len(crop.boxes) for crop in crops])
        targets = {
            "batch_idx": torch.from_numpy(owners).float(),
            "cls": torch.from_numpy(np.concatenate([crop.classes for crop in crops])).float(),
            "bboxes": torch.from_numpy(np.vstack([crop.boxes for crop in crops])).float(),
        }
        heads = self(tiles)
        loss: Tensor = self._criterion(heads.get("one2many", heads), targets)[0]
        return loss.sum() / len(crops)

    @cached_property
    def _criterion(self) -> Any:
        self.yolo.args = SimpleNamespace(box=5.0, cls=1.5, dfl=1.0)
        criterion = v8DetectionLoss(self.yolo, tal_topk=6)
        # The default, 6, gives small and faint colonies low scores merely for their looser boxes.
        criterion.assigner.beta = 4.0
        return criterion
