"""The classifier: one small CNN for each patch's kind, embedding and outline."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from platecount.training.train.examples import SOME_ARTEFACT, Examples
from platecount.training.train.networks import loop
from platecount.training.train.networks.layers import Residual, block
from platecount_common.plate.measurements import KINDS, RAYS

EMBEDDING, BATCH = 64, 256
GREY_PATCHES, LUMA = 14, torch.tensor([0.3, 0.59, 0.11])
OUTPUTS = ("kinds", "species", "embedding", "rays")


class Classifier(nn.Module):
    """`uint8` patches (N, 32, 32, 3) to `OUTPUTS`. Rays are shares of the patch's side."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = nn.Sequential(
            block(6, 24, 4, 2), block(24, 24), block(24, 48, stride=2),
            Residual(48), block(48, 64, stride=2),
            nn.Flatten(), nn.Linear(64 * 16, EMBEDDING), nn.BatchNorm1d(EMBEDDING), nn.ReLU(),
        )  # fmt: skip
        self.kinds = nn.Linear(EMBEDDING, len(KINDS))
        self.rays = nn.Linear(EMBEDDING, RAYS)
        # One class, until a laboratory teaches it species: see species_head.py.
        self.species = nn.Linear(EMBEDDING, 1).requires_grad_(False)

    @staticmethod
    def normalised(levels: Tensor) -> Tensor:
        """What the backbone takes, from (N, 3, 32, 32) levels."""
        detail = levels - levels.mean(dim=(2, 3), keepdim=True)
        detail = detail / (detail.abs().mean(dim=(1, 2, 3), keepdim=True) + 2)
        return torch.cat([detail, levels / 64 - 2], dim=1)

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        embedding = self.backbone(self.normalised(patches.permute(0, 3, 1, 2).float()))
        kinds = self.kinds(embedding)
        rays = 0.2 * torch.exp(0.2 * self.rays(embedding))
        kinds = kinds.log_softmax(dim=1) if self.training else kinds.softmax(dim=1)
        return kinds, self.species(embedding).softmax(dim=1), embedding, rays


def train(
    classifier: Classifier, examples: Examples, minutes: float, checkpoint: Path, rate: float = 4e-3
) -> None:
    generator = np.random.default_rng(len(examples))
    cumulative = np.cumsum(examples.weight) / examples.weight.sum()

    def batch_loss() -> Tensor:
        chosen = examples[
            np.searchsorted(cumulative, generator.random(BATCH)).clip(max=len(examples) - 1)
        ]
        pixels, kind, rays = (
            torch.from_numpy(column).to(loop.device())
            for column in (chosen.pixels, chosen.kind, chosen.rays)
        )
        pixels, rays = _turn(pixels, rays, int(generator.integers(4)), generator.random() < 0.5)
        gains = torch.exp(0.06 * torch.randn(BATCH, 1, 1, 3)) * (
            0.7 + 0.4 * torch.rand(BATCH, 1, 1, 1)
        )
        levels = (pixels * gains.to(pixels.device)).clamp(max=255).contiguous()
        levels[:GREY_PATCHES] = (levels[:GREY_PATCHES] @ LUMA.to(levels.device))[..., None]
        with loop.mixed_precision():
            kinds, _, _, predicted = (output.float() for output in classifier(levels))
        named = kinds.gather(1, kind.clamp(min=0)[:, None])[:, 0]
        verdict = -torch.where(kind == SOME_ARTEFACT, kinds[:, 1:].logsumexp(dim=1), named).mean()
        outlined = rays[:, 0] > 0
        errors = functional.smooth_l1_loss(
            predicted[outlined].log(), rays[outlined].log(), beta=0.03, reduction="sum"
        )
        return verdict + 3 * errors / (RAYS * BATCH)

    loop.fit(classifier, batch_loss, minutes, checkpoint, rate)


def _turn(pixels: Tensor, rays: Tensor, quarters: int, mirror: bool) -> tuple[Tensor, Tensor]:
    pixels = pixels.rot90(-quarters, (1, 2))
    rays = rays.roll(quarters * RAYS // 4, 1)
    return (pixels.flip(1), rays.flip(1).roll(1, 1)) if mirror else (pixels, rays)
