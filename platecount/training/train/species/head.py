"""The species head: what it sees of a patch, and how it turns that into probabilities.

It compares a colony with stored ones, and only reads the backbone, which stays as it was.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from platecount.training.train.networks.classifier import LUMA, Classifier

TONE_RINGS, TEXTURE_RINGS, SHAPE_RINGS = (0.1, 0.18, 0.25, 0.33, 0.45), (0.2, 0.35), (0.3,)
"""Radii, as shares of the patch's side. Means over rings do not change when a plate is turned."""
SHAPE_LAYERS = (3, 4)
EXPOSURE, BLACK = 110.0, 8.0
NEIGHBOURS, NOVELTY_WEIGHTS = 3, (0.1, 1.0, 1.0)
"""Shape counts little towards novelty: neighbours and the wall change it most."""
STEEPNESS = 40


def extract_features(network: Classifier, patches: Tensor, grey: bool) -> list[Tensor]:
    """A matrix of features for each aspect: shape, contrast and colour."""
    levels = patches.permute(0, 3, 1, 2).float()
    luma = (levels * LUMA.to(levels.device)[:, None, None]).sum(dim=1, keepdim=True)
    red, green, blue = (levels + BLACK).log().chunk(3, dim=1)
    lightness = (luma + BLACK).log()
    channels = lightness if grey else torch.cat([lightness, red - green, green - blue], dim=1)
    tones = _ring_means(channels, TONE_RINGS)
    around = channels - tones[..., -1:, None]
    variance = _ring_means(around**2, TEXTURE_RINGS) - _ring_means(around, TEXTURE_RINGS) ** 2
    contrast = [tones[..., :-1] - tones[..., -1:], (variance.clamp(min=0) + 1e-5).sqrt()]

    # In grey at one exposure, since the backbone would otherwise describe the medium above all.
    even = luma * EXPOSURE / (luma.mean(dim=(2, 3), keepdim=True) + 1)
    maps = network.normalised(torch.cat([even.clamp(max=255)] * 3, dim=1))
    shape = []
    for depth, layer in enumerate(list(network.backbone)[: max(SHAPE_LAYERS) + 1]):
        maps = layer(maps)
        if depth in SHAPE_LAYERS:
            shape.append(_ring_means(maps, SHAPE_RINGS).flatten(1).clamp(min=0).sqrt())
    return [torch.cat(shape, dim=1), torch.cat(contrast, dim=2).flatten(1), tones.flatten(1)]


def _ring_means(maps: Tensor, radii: tuple[float, ...]) -> Tensor:
    side = int(maps.shape[2])
    offsets = (torch.arange(side, device=maps.device) + 0.5) / side - 0.5
    radius = (offsets[:, None] ** 2 + offsets**2).sqrt().flatten()
    rings = [(radius >= low) & (radius < high) for low, high in pairwise((0, *radii, 1))]
    weights = torch.stack(rings, dim=1).float()
    return maps.flatten(2) @ (weights / weights.sum(dim=0))


def squared_distances(rows: Tensor, others: Tensor) -> Tensor:
    lengths = (rows**2).sum(dim=1, keepdim=True) + (others**2).sum(dim=1)
    return (lengths - 2 * rows @ others.T).clamp(min=0)


def kernel(distances: list[Tensor], gammas: Tensor) -> Tensor:
    """The RBF kernel, from 0 to 1, from the squared distances in each aspect."""
    return torch.stack([-gammas[i] * each for i, each in enumerate(distances)]).sum(dim=0).exp()


def novelty(distances: list[Tensor], scores: Tensor) -> Tensor:
    """Two novelty scores, as logarithms.

    It may be far from every stored colony, even in an aspect that tells no two species apart. Or
    it may lie between species, so that its scores are far from any one species' own 1, 0, 0...
    """
    apart = torch.stack([NOVELTY_WEIGHTS[i] * each for i, each in enumerate(distances)]).sum(dim=0)
    nearest = apart.topk(NEIGHBOURS, dim=1, largest=False).values.mean(dim=1)
    between = (scores**2).sum(dim=1) - 2 * scores.max(dim=1).values + 1
    return (torch.stack([nearest, between], dim=1) + 1e-3).log()


class Head(nn.Module):
    """Kernel ridge regression on stored colonies, with "unknown" as its last class."""

    def __init__(
        self,
        means: list[Tensor],
        scales: list[Tensor],
        exemplars: list[Tensor],
        gammas: Tensor,
        coefficients: Tensor,
        logit_scale: float,
        novelty_thresholds: Tensor,
    ) -> None:
        super().__init__()
        # Not parameters: a model's weights.pt holds only the backbone, to train again from.
        self.means, self.scales, self.exemplars = (
            [each.cpu() for each in group] for group in (means, scales, exemplars)
        )
        self.gammas, self.coefficients = gammas.cpu(), coefficients.cpu()
        self.logit_scale, self.novelty_thresholds = logit_scale, novelty_thresholds.cpu()

    def known(self, features: list[Tensor]) -> tuple[Tensor, Tensor]:
        """The probabilities if the colony is of a species learnt, and the chance that it is not."""
        stored = zip(features, self.means, self.scales, self.exemplars, strict=True)
        distances = [
            squared_distances((each - mean) / scale, exemplars)
            for each, mean, scale, exemplars in stored
        ]
        scores = kernel(distances, self.gammas) @ self.coefficients
        excess = (novelty(distances, scores) - self.novelty_thresholds).max(dim=1).values
        return (scores * self.logit_scale).softmax(dim=1), (STEEPNESS * excess).sigmoid()

    def forward(self, features: list[Tensor]) -> Tensor:
        species, unknown = self.known(features)
        return torch.cat([species * (1 - unknown[:, None]), unknown[:, None]], dim=1)


class SpeciesClassifier(Classifier):
    def __init__(self, start: Classifier, head: Head, grey: bool) -> None:
        super().__init__()
        self.load_state_dict(start.state_dict())
        self.head, self.grey = head, grey

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        kinds, _, embedding, rays = super().forward(patches)
        return kinds, self.head(extract_features(self, patches, self.grey)), embedding, rays
