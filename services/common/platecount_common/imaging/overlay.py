"""Draws a result over its photo."""

from itertools import cycle

import cv2
import numpy as np

from platecount_common.arrays import Array
from platecount_common.imaging import photos
from platecount_common.plate.dish import NONE
from platecount_common.plate.results import UNKNOWN, PlateResult

SIDE = 1600
# From Okabe and Ito's palette, which stays distinct to colour-blind eyes.
TYPE_COLOURS = (
    (0, 230, 160),
    (86, 180, 233),
    (204, 121, 167),
    (240, 228, 66),
    (0, 114, 178),
    (255, 255, 255),
)
UNSURE, LEFT_OUT, DISH = (255, 150, 0), (150, 150, 150), (86, 180, 233)
FLAG_COLOURS = ((255, 70, 70), (255, 120, 255), (255, 235, 60), (130, 255, 255))
LEAST_SCORE_DRAWN = 0.2
LINE = 34


def draw_overlay(content: bytes, result: PlateResult) -> Array:
    """The outlined photo, over a caption with the count and any reason to review it."""
    picture, shades = outlined(content, result, SIDE), _shades(result)
    lines = [
        (f"{result.count_text} colonies, {result.unsure_count} unsure (ringed)", (255, 255, 255))
    ]
    if result.by_class or len(result.types) > 1:
        tallies = result.by_class or result.types
        lines += [(f"{tally.count} {tally.name}", shades[tally.name]) for tally in tallies]
    reasons = zip(result.review_reasons, cycle(FLAG_COLOURS))
    return captioned(picture, lines + [(f"Review: {reason}", shade) for reason, shade in reasons])


def _shades(result: PlateResult) -> dict[str, tuple[int, int, int]]:
    names = [tally.name for tally in result.by_class or result.types if tally.name != UNKNOWN]
    return dict(zip(names, cycle(TYPE_COLOURS))) | {UNKNOWN: UNSURE}


def outlined(content: bytes, result: PlateResult, side: int) -> Array:
    """RGB: outlines by class or type, a ring around the unsure, and grey for what was left out.

    Each flag's regions are drawn in the colour of its line in the caption.
    """
    picture, scale = picture_of(content, side)
    colonies = result.colonies
    if result.dish.shape != NONE:
        draw_polygons(picture, result.dish.outline()[None] * scale, DISH)
    left_out = ~colonies.counted & (colonies.score >= LEAST_SCORE_DRAWN)
    draw_polygons(picture, colonies.outline[left_out] * scale, LEFT_OUT)
    shades = _shades(result)
    kinds = colonies.label if result.by_class else colonies.type
    for name in np.unique(kinds[colonies.counted]):
        members = _widened(colonies.outline[colonies.counted & (kinds == name)] * scale, 2.5)
        draw_polygons(picture, members, (0, 0, 0), 3)
        draw_polygons(picture, members, shades.get(name, TYPE_COLOURS[0]))
    draw_polygons(picture, _widened(colonies.outline[colonies.unsure] * scale, 8), UNSURE, 2)
    flag_shades = dict(zip(result.flags, cycle(FLAG_COLOURS)))
    for region in result.flag_regions:
        polygon = np.reshape(region.polygon, (1, -1, 2)) * scale
        draw_polygons(picture, polygon, flag_shades[region.flag], 2)
    return picture


def _widened(outlines: Array, pixels: float) -> Array:
    """Drawn outside its edge, an outline leaves even a small colony in full view."""
    rays = outlines - outlines.mean(axis=1, keepdims=True)
    return np.asarray(outlines + pixels * rays / np.linalg.norm(rays, axis=2, keepdims=True))


def picture_of(content: bytes, side: int, enlarge: bool = True) -> tuple[Array, float]:
    """The upright photo with its longer side at `side`, and its scale."""
    photo = photos.decode(content, side)
    scale = min(side / max(photo.width, photo.height), np.inf if enlarge else 1)
    size = (max(round(photo.width * scale), 1), max(round(photo.height * scale), 1))
    shrinking = size[0] < photo.pixels.shape[1]
    return cv2.resize(
        photo.pixels, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    ), scale


def draw_polygons(
    picture: Array, polygons: Array, shade: tuple[int, int, int], width: int = 1
) -> None:
    fixed_point = list(np.round((polygons - 0.5) * 16).astype(np.int32))
    cv2.polylines(picture, fixed_point, True, shade, width, cv2.LINE_AA, 4)


def captioned(picture: Array, lines: list[tuple[str, tuple[int, int, int]]]) -> Array:
    band = np.full((LINE * len(lines) + 14, picture.shape[1], 3), 24, np.uint8)
    for number, (text, shade) in enumerate(lines, 1):
        cv2.putText(
            band,
            text,
            (14, LINE * number - 2),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.85,
            shade,
            1,
            cv2.LINE_AA,
        )
    return np.vstack([picture, band])


def to_jpeg(picture: Array, quality: int = 90) -> bytes:
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
