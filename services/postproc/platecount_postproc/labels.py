"""Gives each candidate its class: by example colour, by the species head, or by the detector."""

from typing import NamedTuple

import numpy as np

from platecount_common.arrays import Array
from platecount_common.cfu.methods import OTHER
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


def knows_species(options: CountOptions, settings: Settings) -> bool:
    """Whether the labels come from a model that may answer "unknown"."""
    return not options.classes and UNKNOWN in settings.classes


def choices(options: CountOptions, settings: Settings) -> tuple[str, ...]:
    """The labels that a person may give."""
    if options.classes:
        return (*(each.name for each in options.classes), OTHER)
    # A person who has looked at an unknown colony may find that it is none of the species.
    return tuple(dict.fromkeys(settings.classes + (OTHER,) * knows_species(options, settings)))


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
    if not knows_species(options, settings):
        return Labels(name, probabilities.max(axis=1), close_call)
    # Doubt about a species is no doubt that something grew, so it leaves the verdicts alone.
    name = np.where(close_call, UNKNOWN, name)
    probability = np.where(name == UNKNOWN, np.nan, probabilities.max(axis=1))
    return Labels(name, probability, np.zeros(len(name), bool))
