"""Decides when a count must not be trusted, and says why in a technician's words."""

from collections.abc import Iterator

import numpy as np

from platecount_common.models.bundle import TriageSettings
from platecount_common.plate import boxes
from platecount_common.plate.colonies import Colonies
from platecount_common.plate.dish import NONE
from platecount_common.plate.measurements import MAX_CANDIDATES, Overview
from platecount_common.plate.results import UNKNOWN
from platecount_postproc import shapes
from platecount_postproc.coverage import Coverage

Flags = Iterator[tuple[str, str]]


def photo_flags(
    overview: Overview, cover: Coverage, found: Colonies, limits: TriageSettings
) -> Flags:
    """`found` holds the colonies on the whole plate, before any filter or region."""
    if overview.dish.shape == NONE:
        yield (
            "no_dish",
            "No dish was found, so the whole photo was searched, with no sizes and no size filter.",
        )
    elif overview.dish_fit < limits.dish_fit:
        yield "dish_unclear", "The edge of the dish is unclear. Check its outline."
    if overview.dishes > 1:
        yield (
            "several_dishes",
            f"The photo shows {overview.dishes} dishes. Only the largest was counted.",
        )
    if cover.cut_off > limits.cut_off_share:
        yield "dish_cut_off", f"About {cover.cut_off:.0%} of the agar is outside the photo."
    if overview.brightness < limits.brightness:
        yield "too_dark", "The photo is too dark to show colonies."
    elif overview.edge_blur > limits.edge_blur:
        yield "blur", "The photo is blurred, so small or touching colonies may be missed."
    if cover.glare > limits.glare_share:
        yield "glare", f"Glare hides about {cover.glare:.0%} of the agar."
    across = 2 * overview.dish.major
    if len(found):
        small = np.percentile(shapes.diameters(shapes.areas(found.outline)), 25)
        coarse = across < limits.dish_pixels or small < limits.colony_pixels
    else:
        coarse = across < limits.dish_pixels_for_zero
    if coarse:
        yield (
            "low_resolution",
            f"The dish is {across:.0f} pixels across: too few for small colonies.",
        )


def growth_flags(cover: Coverage, counted: Colonies, limits: TriageSettings) -> Flags:
    one, other, iou = boxes.overlaps(counted.box, counted.box)
    merged = len(np.unique(one[(one != other) & (iou > limits.merged_iou)]))
    if cover.confluent > limits.confluent_share:
        yield (
            "confluent",
            f"Confluent or spreading growth covers about {cover.confluent:.0%} of the agar.",
        )
    elif cover.growth > limits.crowded_share:
        yield (
            "crowded",
            f"Growth covers about {cover.growth:.0%} of the agar, so colonies have merged.",
        )
    elif merged >= max(limits.merged_number, limits.merged_share * len(counted)):
        yield "crowded", f"{merged} colonies run into their neighbours, so some may be hidden."
    elif cover.unexplained > max(limits.unexplained_share, limits.unexplained_ratio * cover.growth):
        yield "unexplained_growth", "There is growth on the agar that no colony accounts for."


def species_flags(counted: Colonies, limits: TriageSettings) -> Flags:
    if unknown := int((counted.label == UNKNOWN).sum()):
        yield (
            "unknown_species",
            f"The species of {unknown} of the {len(counted)} colonies is unknown. Label them.",
        )
    mistakes = float(np.nansum(1 - counted.label_probability))
    if mistakes > limits.mislabelled_share * (len(counted) - unknown):
        share = mistakes / (len(counted) - unknown)
        yield "unsure_species", f"About {share:.0%} of the species given may be wrong. Check them."


def colour_flags(counted: Colonies) -> Flags:
    if unknown := int((counted.label == UNKNOWN).sum()):
        yield (
            "unknown_colour",
            f"The colour of {unknown} of the {len(counted)} colonies cannot be judged against the"
            " agar. Label them, or take the photo in the lighting of the method's examples.",
        )


def count_flags(
    colonies: Colonies, whole_plate_count: int, max_countable: int, limits: TriageSettings
) -> Flags:
    counted, unsure = colonies.counted, int(colonies.unsure.sum())
    if len(colonies) > MAX_CANDIDATES:
        yield "too_numerous", f"Too numerous to count: over {MAX_CANDIDATES:,} objects."
    elif whole_plate_count > max_countable:
        yield "too_numerous", f"Too numerous to count: over {max_countable:,} colonies."
    if unsure and not (counted & ~colonies.unsure).any():
        yield (
            "possible_growth",
            f"Whether anything grew depends on {unsure} unsure object{'s' * (unsure > 1)}.",
        )
    elif unsure >= max(limits.unsure_number, limits.unsure_share * counted.sum()):
        yield "many_unsure", f"{unsure} objects are unsure, beside a count of {counted.sum()}."
