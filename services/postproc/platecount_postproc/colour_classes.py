"""Sorts colonies into a laboratory's colour classes, by its example colonies.

The agar is the same medium on every plate of a method, so a change in its colour is a change in
the lighting. A colony whose colour cannot be judged against it is unknown, never "other".
"""

from collections.abc import Sequence

import numpy as np

from platecount_common.arrays import Array
from platecount_common.cfu.methods import OTHER
from platecount_common.models.bundle import ColourSettings
from platecount_common.plate.options import ColourClass
from platecount_common.plate.results import UNKNOWN
from platecount_postproc.colour_names import to_lab


def agar_colour(background: Array, counted: Array) -> Array:
    """From the colour around each candidate. The median ignores neighbours and the dish's wall."""
    return np.asarray(
        np.median(background[counted] if counted.any() else background, axis=0).round()
    )


def colour_classes(
    colour: Array,
    background: Array,
    counted: Array,
    classes: Sequence[ColourClass],
    settings: ColourSettings,
) -> tuple[Array, Array]:
    """Each candidate's class, and whether another was nearly as close."""
    names = np.array([*(each.name for each in classes), OTHER])
    if not len(colour):
        return names[:0], np.zeros(0, bool)
    agar = agar_colour(background, counted)
    examples = [_in_this_light(each, agar, settings) for each in classes]
    table = _distances(colour, [shown for shown, _ in examples], settings)
    ranked = np.sort(table, axis=1)
    name, close_call = (
        names[table.argmin(axis=1)],
        ranked[:, 1] - ranked[:, 0] < settings.close_call,
    )

    # A backdrop seen through the agar changes it as lighting does, but leaves the colonies alone.
    as_given = _distances(
        colour, [np.reshape(each.examples, (-1, 3)) for each in classes], settings
    )
    doubtful = (name == OTHER) & (as_given.min(axis=1) < settings.close_match)
    for each, distance, (_, is_judged) in zip(classes, table.T, examples, strict=False):
        if is_judged:
            continue
        members = counted & (name == each.name)
        if each.agar:
            doubtful[:] = True
        elif not members.any() or np.median(distance[members]) > settings.close_match:
            doubtful |= (name == OTHER) | (ranked[:, 0] > settings.close_match)
    return np.where(doubtful, UNKNOWN, name), close_call & ~doubtful


def _in_this_light(
    colour_class: ColourClass, agar: Array, settings: ColourSettings
) -> tuple[Array, bool]:
    """The examples as this photo would show them, and whether any could be brought to its light."""
    examples = np.reshape(colour_class.examples, (-1, 3)).astype(float)
    theirs = np.reshape(colour_class.agar, (-1, 3)).astype(float)
    alike = _distance(agar[None], theirs, settings)[0] < settings.same_lighting
    gain = np.maximum(agar, 1) / np.maximum(theirs, 1)
    darkest, lightest = settings.usable_levels
    measurable = (
        (np.minimum(agar, theirs) >= darkest)
        & (np.maximum(agar, theirs) <= lightest)
        & (np.maximum(gain, 1 / gain) <= settings.largest_gain)
    ).all(axis=1) & (gain.max(axis=1) / gain.min(axis=1) <= settings.largest_cast)
    usable = alike | measurable
    if not usable.any():
        return examples, False
    relit = examples[: len(theirs)] * np.where(measurable[:, None], gain, 1)
    return np.vstack([relit[usable].clip(0, 255), examples[len(theirs) :]]), True


def _distances(colour: Array, examples: Sequence[Array], settings: ColourSettings) -> Array:
    """A column for each class, and a last one for none of them."""
    nearest = [_distance(colour, each, settings).min(axis=1) for each in examples]
    return np.column_stack([*nearest, np.full(len(colour), settings.farthest)])


def _distance(colours: Array, others: Array, settings: ColourSettings) -> Array:
    difference = to_lab(colours)[:, None] - to_lab(others)
    return np.asarray(np.linalg.norm(difference * [settings.lightness_weight, 1, 1], axis=2))
