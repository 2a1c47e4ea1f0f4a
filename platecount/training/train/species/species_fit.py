"""Fits the species head, choosing and calibrating it on plates held out in turn."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from platecount.training.train import loop
from platecount.training.train.networks.classifier import Classifier
from platecount.training.train.species.species_head import (
    Head,
    describe,
    kernel,
    squared_distances,
    strangeness,
)
from platecount.training.train.species.species_patches import Specimens
from platecount_common.arrays import Array

BATCH, MOST_EXEMPLARS, FOLDS = 256, 512, 10
EMPHASES = (
    (0.1, 0.0, 0.0), (0.05, 0.05, 0.0), (0.03, 0.03, 0.03), (0.01, 0.05, 0.05), (0.1, 0.1, 0.1),
    (0.02, 0.2, 0.2), (0.01, 0.5, 0.5),
)  # fmt: skip
"""Of shape, contrast and colour."""
RIDGES = (0.01, 0.3)
LEAST_SPREADS = (0.02, 0.005, 0.03)
"""In each aspect. Photos of one plate differ by this much, even if the training photos do not."""
SHARPNESSES = torch.logspace(-0.5, 1.7, 45)
FAMILIAR = 0.98
"""The share of held-out colonies of the species learnt that must pass each sign of strangeness."""


@dataclass(frozen=True)
class Fit:
    head: Head
    accuracy: float
    """On the colonies held out in turn, each given its likeliest species."""


@torch.no_grad()
def features_of(network: Classifier, pixels: Array, grey: bool) -> list[Tensor]:
    network.to(loop.device()).eval()
    batches = [
        describe(network, batch.to(loop.device()), grey)
        for batch in torch.split(torch.from_numpy(pixels), BATCH)
    ]
    network.cpu()
    return [torch.cat(aspect).cpu() for aspect in zip(*batches, strict=True)]


@torch.no_grad()
def fit(network: Classifier, specimens: Specimens, grey: bool = False, seed: int = 0) -> Fit:
    """The head's classes are the specimens' names, sorted."""
    generator, device = np.random.default_rng(seed), loop.device()
    _, classes = np.unique(specimens.name, return_inverse=True)
    folds = _folds(specimens, generator)
    weights = _weights(classes, specimens.plate)
    chosen = generator.choice(
        len(classes), min(MOST_EXEMPLARS, len(classes)), replace=False, p=weights / weights.sum()
    )
    truth, fold, weight = (torch.from_numpy(each).to(device) for each in (classes, folds, weights))
    targets = functional.one_hot(truth).double()

    features = [each.to(device) for each in features_of(network, specimens.pixels, grey)]
    means = [each.mean(dim=0) for each in features]
    scales = [
        _spread(each, targets.float(), least) * each.shape[1] ** 0.5
        for each, least in zip(features, LEAST_SPREADS, strict=True)
    ]
    points = [(f - mean) / scale for f, mean, scale in zip(features, means, scales, strict=True)]
    distances = [squared_distances(each, each[chosen]) for each in points]

    trials = []
    for emphasis in torch.tensor(EMPHASES, device=device):
        likeness = kernel(distances, emphasis).double()
        for scores, coefficients in _regressions(likeness, chosen, targets, weight, fold):
            loss, sharpness = _calibrate(scores, targets, weight)
            trials.append((loss, emphasis, coefficients.float(), sharpness, scores.float()))
    _, emphasis, coefficients, sharpness, scores = min(trials, key=lambda trial: trial[0])

    # A colony's neighbours on its own plate would make any other plate seem strange.
    own = fold[:, None] == fold[chosen]
    strange = strangeness([each.masked_fill(own, torch.inf) for each in distances], scores)
    exemplars = [each[chosen] for each in points]
    too_strange = strange.quantile(FAMILIAR, dim=0)
    head = Head(means, scales, exemplars, emphasis, coefficients, sharpness, too_strange)
    return Fit(head, float((scores.argmax(dim=1) == truth).double().mean()))


def _folds(specimens: Specimens, generator: np.random.Generator) -> Array:
    """Whole plates, but single colonies of a plate that no other can stand in for."""
    folds = generator.permutation(len(specimens)) % FOLDS
    alone = specimens.plate[np.isin(specimens.name, specimens.on_one_plate())]
    plates, first = np.unique(specimens.plate, return_index=True)
    by_class = plates[np.argsort(specimens.name[first], kind="stable")]
    for turn, plate in enumerate(by_class[~np.isin(by_class, alone)]):
        folds[specimens.plate == plate] = turn % FOLDS
    return folds


def _weights(classes: Array, plates: Array) -> Array:
    """A dense plate or a common species counts for more, but not in proportion."""
    weights = np.bincount(plates)[plates] ** -0.5
    weights *= np.bincount(classes, weights)[classes] ** -0.5
    return np.asarray(weights / weights.mean())


def _spread(features: Tensor, targets: Tensor, least: float) -> Tensor:
    """Within a species, so that what tells species apart weighs most."""
    centres = targets.T @ features / targets.sum(dim=0)[:, None]
    return (((features - targets @ centres) ** 2).mean(dim=0) + least**2).sqrt()


def _regressions(
    likeness: Tensor, chosen: Array, targets: Tensor, weight: Tensor, fold: Tensor
) -> list[tuple[Tensor, Tensor]]:
    """For each ridge: every colony's scores while held out, and the coefficients from them all."""
    penalty = likeness[chosen] + 1e-4 * torch.eye(len(chosen), device=likeness.device)
    weighted = likeness * weight[:, None]
    gram, moments = weighted.T @ likeness, weighted.T @ targets
    scores = targets.new_zeros((len(RIDGES), *targets.shape))
    for held in (fold == number for number in torch.unique(fold)):
        rest = gram - weighted[held].T @ likeness[held], moments - weighted[held].T @ targets[held]
        for index, ridge in enumerate(RIDGES):
            scores[index, held] = likeness[held] @ _solve(rest[0] + ridge * penalty, rest[1])
    return [
        (each, _solve(gram + ridge * penalty, moments))
        for each, ridge in zip(scores, RIDGES, strict=True)
    ]


def _solve(matrix: Tensor, values: Tensor) -> Tensor:
    return torch.cholesky_solve(values, torch.linalg.cholesky(matrix))


def _calibrate(scores: Tensor, targets: Tensor, weight: Tensor) -> tuple[float, float]:
    """The least log loss, and the factor on the scores that gives it."""
    # As in Platt's scaling: so few colonies without an error do not prove that there are none.
    doubt = targets.shape[1] / (len(targets) + targets.shape[1])
    wanted = (targets * (1 - doubt) + doubt / targets.shape[1]) * weight[:, None]
    return min(
        (float(-(wanted * (scores * factor).log_softmax(dim=1)).sum()), factor)
        for factor in SHARPNESSES.tolist()
    )
