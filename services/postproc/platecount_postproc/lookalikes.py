"""Groups a plate's colonies into types that a person would tell apart, with no training."""

import numpy as np

from platecount_common.arrays import Array
from platecount_common.models.bundle import ColourSettings
from platecount_postproc.colour_names import colour_names, to_lab


def lookalike_types(
    colour: Array, background: Array, diameter: Array, settings: ColourSettings
) -> Array:
    """A name for each colony's type."""
    if not len(colour):
        return np.zeros(0, str)
    # Against the agar beside each colony, so that uneven light makes no types.
    contrast = (
        (to_lab(colour) - to_lab(background))
        * [settings.lightness_weight, 1, 1]
        / settings.type_colour_difference
    )
    size = np.log(diameter) / np.log(settings.type_size_ratio)
    pending, groups = [np.arange(len(colour))], list[Array]()
    while pending:
        rows = pending.pop(0)
        side = (
            _split(contrast[rows], size[rows], settings.type_separation)
            if len(pending) + len(groups) + 1 < settings.most_types
            else None
        )
        if side is None:
            groups.append(rows)
        else:
            pending += [rows[side], rows[~side]]
    groups.sort(key=lambda rows: -np.median(diameter[rows]))
    typical = [
        np.array([np.median(rgb[rows], axis=0) for rows in groups]) for rgb in (colour, background)
    ]
    names = colour_names(*typical).tolist()
    for values, words in ((size, ("small", "large")), (contrast[:, 0], ("dark", "pale"))):
        names = _qualified(names, [float(np.median(values[rows])) for rows in groups], words)
    # Groups that no word tells apart keep one name, and so are one type.
    index = np.zeros(len(colour), int)
    for number, rows in enumerate(groups):
        index[rows] = number
    return np.array(names)[index]


def _split(contrast: Array, size: Array, least_separation: float) -> Array | None:
    if len(size) < 2:
        return None
    centred = contrast - contrast.mean(axis=0)
    directions = np.linalg.eigh(centred.T @ centred)[1]
    axes = (size, *(centred @ directions).T, *centred.T)
    separation, side = max(
        (_two_groups(values, least_separation) for values in axes), key=lambda split: split[0]
    )
    return side if separation >= least_separation else None


def _two_groups(values: Array, least_separation: float) -> tuple[float, Array]:
    """Otsu's cut, and how cleanly it separates. Values are in just-noticeable steps."""
    ordered = np.sort(values)
    below = np.arange(1, len(values))
    sums = np.cumsum(ordered)[:-1]
    gaps = (ordered.sum() - sums) / below[::-1] - sums / below
    between = gaps**2 * below * below[::-1] / len(values) ** 2
    cut = int(between.argmax())
    spread = np.sqrt(max(ordered.var() - between[cut], 0))
    return float(gaps[cut] / max(spread, 1 / least_separation)), values > ordered[cut]


def _qualified(names: list[str], values: list[float], words: tuple[str, str]) -> list[str]:
    """Tells apart the groups that share a name, where a value differs by half a step or more."""
    qualified = []
    for name, value in zip(names, values, strict=True):
        same = [
            other for other_name, other in zip(names, values, strict=True) if other_name == name
        ]
        word = words[value > (min(same) + max(same)) / 2]
        qualified.append(f"{word} {name}" if max(same) - min(same) > 0.5 else name)
    return qualified
