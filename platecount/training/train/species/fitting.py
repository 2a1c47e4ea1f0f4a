"""Fits the species head, choosing and calibrating it on plates, by cross-validation."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from platecount.training.train.networks import loop
from platecount.training.train.networks.classifier import Classifier
from platecount.training.train.species.head import (
    Head,
    extract_features,
    kernel,
    novelty,
    squared_distances,
)
from platecount.training.train.species.patches import LabelledPatches
from platecount_common.arrays import Array

BATCH, MOST_EXEMPLARS, FOLDS = 256, 512, 10
GAMMAS = (
    (0.1, 0.0, 0.0), (0.05, 0.05, 0.0), (0.03, 0.03, 0.03), (0.01, 0.05, 0.05), (0.1, 0.1, 0.1),
    (0.02, 0.2, 0.2), (0.01, 0.5, 0.5),
)  # fmt: skip
"""The RBF kernel's, for shape, contrast and colour."""
RIDGES = (0.01, 0.3)
LEAST_SPREADS = (0.02, 0.005, 0.03)
"""In each aspect. Photos of one plate differ by this much, even if the training photos do not."""
LOGIT_SCALES = torch.logspace(-0.5, 1.7, 45)
INLIER_SHARE = 0.98
"""The share of held-out colonies of the species learnt that must pass each novelty threshold."""


@dataclass(frozen=True)
class Fit:
    head: Head
    accuracy: float
    """Cross-validated, with the colonies each given its likeliest species."""


@torch.no_grad()
def features_of(network: Classifier, pixels: Array, grey: bool) -> list[Tensor]:
    network.to(loop.device()).eval()
    batches = [
        extract_features(network, batch.to(loop.device()), grey)
        for batch in torch.split(torch.from_numpy(pixels), BATCH)
    ]
    network.cpu()
    return [torch.cat(aspect).cpu() for aspect in zip(*batches, strict=True)]


@torch.no_grad()
def fit(network: Classifier, patches: LabelledPatches, grey: bool = False, seed: int = 0) -> Fit:
    """The head's classes are the specimens' names, sorted."""
    generator, device = np.random.default_rng(seed), loop.device()
    _, classes = np.unique(patches.name, return_inverse=True)
    folds = _folds(patches, generator)
    weights = _weights(classes, patches.plate)
    chosen = generator.choice(
        len(classes), min(MOST_EXEMPLARS, len(classes)), replace=False, p=weights / weights.sum()
    )
    truth, fold, weight = (torch.from_numpy(each).to(device) for each in (classes, folds, weights))
    targets = functional.one_hot(truth).double()

    features = [each.to(device) for each in features_of(network, patches.pixels, grey)]
    means = [each.mean(dim=0) for each in features]
    scales = [
        _spread(each, targets.float(), least) * each.shape[1] ** 0.5
        for each, least in zip(features, LEAST_SPREADS, strict=True)
    ]
    points = [(f - mean) / scale for f, mean, scale in zip(features, means, scales, strict=True)]
    distances = [squared_distances(each, each[chosen]) for each in points]

    trials = []
    for gammas in torch.tensor(GAMMAS, device=device):
        similarity = kernel(distances, gammas).double()
        for scores, coefficients in _regressions(similarity, chosen, targets, weight, fold):
            loss, logit_scale = _calibrate(scores, targets, weight)
            trials.append((loss, gammas, coefficients.float(), logit_scale, scores.float()))
    _, gammas, coefficients, logit_scale, scores = min(trials, key=lambda trial: trial[0])

    # A colony's neighbours on its own plate would make any other plate seem novel.
    own = fold[:, None] == fold[chosen]
    novelties = novelty([each.masked_fill(own, torch.inf) for each in distances], scores)
    exemplars = [each[chosen] for each in points]
    novelty_thresholds = novelties.quantile(INLIER_SHARE, dim=0)
    head = Head(means, scales, exemplars, gammas, coefficients, logit_scale, novelty_thresholds)
    return Fit(head, float((scores.argmax(dim=1) == truth).double().mean()))


def _folds(patches: LabelledPatches, generator: np.random.Generator) -> Array:
    """Whole plates, but single colonies of a plate that no other can stand in for."""
    folds = generator.permutation(len(patches)) % FOLDS
    alone = patches.plate[np.isin(patches.name, patches.on_one_plate())]
    plates, first = np.unique(patches.plate, return_index=True)
    by_class = plates[np.argsort(patches.name[first], kind="stable")]
    for turn, plate in enumerate(by_class[~np.isin(by_class, alone)]):
        folds[patches.plate == plate] = turn % FOLDS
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
    similarity: Tensor, chosen: Array, targets: Tensor, weight: Tensor, fold: Tensor
) -> list[tuple[Tensor, Tensor]]:
    """For each ridge: every colony's scores while held out, and the coefficients from them all."""
    penalty = similarity[chosen] + 1e-4 * torch.eye(len(chosen), device=similarity.device)
    weighted = similarity * weight[:, None]
    gram, moments = weighted.T @ similarity, weighted.T @ targets
    scores = targets.new_zeros((len(RIDGES), *targets.shape))
    for held in (fold == number for number in torch.unique(fold)):
        rest = (
            gram - weighted[held].T @ similarity[held],
            moments - weighted[held].T @ targets[held],
        )
        for index, ridge in enumerate(RIDGES):
            scores[index, held] = similarity[held] @ _solve(rest[0] + ridge * penalty, rest[1])
    return [
        (each, _solve(gram + ridge * penalty, moments))
        for each, ridge in zip(scores, RIDGES, strict=True)
    ]


def _solve(matrix: Tensor, values: Tensor) -> Tensor:
    return torch.cholesky_solve(values, torch.linalg.cholesky(matrix))


def _calibrate(scores: Tensor, targets: Tensor, weight: Tensor) -> tuple[float, float]:
    """The least log loss, and the factor on the scores that gives it."""
    # As in Platt's scaling: so few colonies without an error do not prove that there are none.
    smoothing = targets.shape[1] / (len(targets) + targets.shape[1])
    wanted = (targets * (1 - smoothing) + smoothing / targets.shape[1]) * weight[:, None]
    return min(
        (float(-(wanted * (scores * factor).log_softmax(dim=1)).sum()), factor)
        for factor in LOGIT_SCALES.tolist()
    )
