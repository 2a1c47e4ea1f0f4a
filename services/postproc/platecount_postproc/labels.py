"""Gives each candidate its class: by example colour, by the species head, or by the detector."""

from typing import NamedTuple

import numpy as np

from platecount_common.arrays import Array
from platecount_common.models.bundle import Settings
from platecount_common.plate.measurements import Appearance, Candidates
from platecount_common.plate.options import CountOptions
from platecount_common.plate.results import UNKNOWN
from platecount_postproc import rules
from platecount_postproc.colour_classes import colour_classes


class Labels(NamedTuple):
    name: Array
    probability: Array
    """NaN where no model named the class."""
    unsure: Array


def labels_of(
    candidates: Candidates,
    appearance: Appearance,
    counted: Array,
    options: CountOptions,
    settings: Settings,
) -> Labels:
    if options.classes:
        name, close_call = colour_classes(
            appearance.colour, appearance.background, counted, options.classes, settings.colours
        )
        return Labels(name, np.full(len(name), np.nan), close_call)
    probabilities = appearance.species
    if probabilities.shape[1] == 1:
        probabilities = candidates.class_scores / candidates.class_scores.sum(axis=1, keepdims=True)
    name = np.array(settings.classes)[probabilities.argmax(axis=1)]
    close_call = rules.close_classes(probabilities, settings.thresholds.close_classes)
    if not settings.knows_species(options):
        return Labels(name, probabilities.max(axis=1), close_call)
    # Doubt about a species is no doubt that something grew, so it leaves the verdicts alone.
    name = np.where(close_call, UNKNOWN, name)
    probability = np.where(name == UNKNOWN, np.nan, probabilities.max(axis=1))
    return Labels(name, probability, np.zeros(len(name), bool))
