"""The surveyor: a small U-Net that maps the dish, growth, confluent growth and glare."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from platecount.core.arrays import Array
from platecount.training.learn import augment, loop
from platecount.training.learn.layers import Residual, block
from platecount.training.render.dice import Dice
from platecount.training.render.plate import Scene

SIDE, STRIDE, BATCH = 256, 4, 16
MAP_WEIGHTS = torch.tensor([1.0, 2.0, 2.0, 1.0]).view(1, 4, 1, 1)
MISS_COSTS = torch.tensor([1.0, 1.3, 1.8, 1.5]).view(1, 4, 1, 1)
"""Missed growth costs more than a needless look."""


class Surveyor(nn.Module):
    """`uint8` frames (N, 256, 256, 3) to four maps (N, 4, 64, 64), as logits while training."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([
            nn.Sequential(block(6, 24, 6, 4), block(24, 16)),
            nn.Sequential(block(16, 32, stride=2), block(32, 32)),
            nn.Sequential(block(32, 48, stride=2), Residual(48)),
            nn.Sequential(block(48, 64, stride=2), Residual(64), Residual(64)),
        ])  # fmt: skip
        self.context = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(64, 64, 1))
        self.narrow = nn.ModuleList([block(64, 48, 1), block(48, 32, 1), block(32, 16, 1)])
        self.up = nn.ModuleList([block(48, 48), block(32, 32), block(16, 16)])
        self.head = nn.Conv2d(16, 4, 1)

    def forward(self, frames: Tensor) -> Tensor:
        levels = torch.sqrt(frames.permute(0, 3, 1, 2).float() + 12)
        overall = (levels / levels.mean(dim=(1, 2, 3), keepdim=True) - 1) * 3
        # A lawn is faint beside the bench and the rim, so fine detail gets channels of its own.
        nearby = functional.interpolate(
            functional.avg_pool2d(levels, 8), scale_factor=8.0, mode="bilinear"
        )
        features = torch.cat([overall, functional.softsign((levels / nearby - 1) * 30)], dim=1)
        skips = []
        for stage in self.down:
            features = stage(features)
            skips.append(features)
        features = features + self.context(features)
        for narrow, stage, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            wider = functional.interpolate(narrow(features), scale_factor=2.0, mode="bilinear")
            features = stage(wider + skip)
        logits: Tensor = self.head(features)
        return logits if self.training else logits.sigmoid()


def train(
    surveyor: Surveyor, scenes: list[Scene], minutes: float, checkpoint: Path, rate: float = 5e-3
) -> None:
    dice = Dice(len(scenes), round(minutes))

    def batch_loss() -> Tensor:
        crops = [_crop(scenes[index], dice) for index in dice.integers(len(scenes), size=BATCH)]
        crops[0] = _several_dishes(crops[:4])
        frames, maps = (
            torch.from_numpy(np.stack(part)).to(loop.device()) for part in zip(*crops, strict=True)
        )
        truth = maps.permute(0, 3, 1, 2) / 255
        losses = functional.binary_cross_entropy_with_logits(
            surveyor(frames), truth, reduction="none", pos_weight=MISS_COSTS.to(truth.device)
        )
        return (losses * MAP_WEIGHTS.to(losses.device)).mean() * 4

    loop.fit(surveyor, batch_loss, minutes, checkpoint, rate)


def _several_dishes(four: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    frame, maps = (
        np.vstack([np.hstack(part[:2]), np.hstack(part[2:])]) for part in zip(*four, strict=True)
    )
    return cv2.resize(frame, (SIDE, SIDE)), cv2.resize(maps, (SIDE // STRIDE, SIDE // STRIDE))


def _crop(scene: Scene, dice: Dice) -> tuple[Array, Array]:
    photo, maps = scene.photo, cv2.merge(list(scene.maps))
    if dice.chance(0.3):
        # A photo that is not square, or that cuts the dish, arrives padded with black.
        keep = np.zeros((*photo.shape[:2], 1), np.uint8)
        before, after = (int(len(photo) * dice.uniform(0, 0.2)) for _ in range(2))
        keep[before : len(photo) - after] = 1
        photo, maps = photo * keep, maps * keep
    crop = augment.random_crop(dice, len(photo), SIDE, SIDE / len(photo) * dice.scale(0.93, 1.12))
    frame = augment.recolour(augment.warp(photo, crop, SIDE, cv2.BORDER_CONSTANT), dice)
    maps = augment.warp(maps, crop, SIDE, cv2.BORDER_CONSTANT)
    return frame, cv2.resize(maps, None, fx=1 / STRIDE, fy=1 / STRIDE, interpolation=cv2.INTER_AREA)
