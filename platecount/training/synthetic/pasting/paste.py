"""Lays cut-outs on empty dishes, by the rules of the SAM copy-paste paper."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from platecount.training.datasets.scaled_plates import ScaledPlate
from platecount.training.synthetic.pasting.cut_outs import CLEAR_OF_WALL, CutOut
from platecount.training.synthetic.rng import Rng
from platecount_common.arrays import Array
from platecount_common.plate import boxes
from platecount_postproc.colour_names import to_lab

OPACITY = 0.9
MOST_PASTED = 100
SECOND_SPECIES = 0.5
ALIKE = 12.0
"""In Lab: how far a cut-out's agar may be from the dish's, beyond the nearest there is."""
TRIES = 8


class Paster:
    def __init__(self, cut_outs: Sequence[CutOut], dishes: Sequence[ScaledPlate]) -> None:
        # Where labels name no species, the plate that a colony grew on stands for it.
        cultures = defaultdict(list)
        for cut in cut_outs:
            if not cut.fault and len(set(cut.cluster.classes)) == 1:
                cultures[cut.cluster.plate, cut.cluster.classes[0]].append(cut)
        self._cultures, self._dishes = list(cultures.values()), list(dishes)
        self._agars = [np.median([cut.agar for cut in each], axis=0) for each in self._cultures]

    def __bool__(self) -> bool:
        return bool(self._cultures)

    def plate(self, rng: Rng) -> ScaledPlate:
        dish = self._dishes[rng.integers(len(self._dishes))]
        cultures = self._suited_to(dish, rng)
        pixels, taken = dish.pixels.copy(), np.zeros((0, 4))
        labels, classes = [dish.boxes], [dish.classes]
        for _ in range(rng.integer(1, MOST_PASTED)):
            culture = cultures[rng.integers(len(cultures))]
            cut = _turned(culture[rng.integers(len(culture))], rng)
            if (corner := _free_place(dish, cut, taken, rng)) is not None:
                _blend(pixels, cut, corner)
                taken = np.vstack([taken, cut.cluster.prompt + np.tile(corner, 2)])
                labels.append(cut.cluster.boxes + np.tile(corner, 2))
                classes.append(cut.cluster.classes)
        return replace(
            dish, pixels=pixels, boxes=np.vstack(labels), classes=np.concatenate(classes)
        )

    def _suited_to(self, dish: ScaledPlate, rng: Rng) -> list[list[CutOut]]:
        """One or two cultures that grew on agar of about this brightness and hue."""
        height, width = dish.pixels.shape[:2]
        middle = dish.pixels[height // 4 : -height // 4 : 16, width // 4 : -width // 4 : 16]
        colours = to_lab(np.array([np.median(middle, axis=(0, 1)), *self._agars]))
        distance = np.linalg.norm(colours[1:] - colours[0], axis=1)
        chances = np.sqrt([len(each) for each in self._cultures])
        chances *= distance <= distance.min() + ALIKE
        number = 1 + rng.chance(SECOND_SPECIES)
        chosen = rng.choice(len(chances), number, p=chances / chances.sum())
        return [self._cultures[index] for index in chosen]


def _turned(cut: CutOut, rng: Rng) -> CutOut:
    pixels, mask, box = cut.cluster.pixels, cut.mask, cut.cluster.boxes
    for _ in range(2):
        if rng.chance(0.5):
            pixels, mask = pixels[::-1], mask[::-1]
            box = box[:, [0, 3, 2, 1]] * [1, -1, 1, -1] + [0, len(mask)] * 2
        if rng.chance(0.5):
            pixels, mask, box = pixels.swapaxes(0, 1), mask.T, box[:, [1, 0, 3, 2]]
    return replace(cut, cluster=replace(cut.cluster, pixels=pixels, boxes=box), mask=mask)


def _free_place(dish: ScaledPlate, cut: CutOut, taken: Array, rng: Rng) -> Array | None:
    """The top-left corner of a place on the agar that overlaps no earlier box."""
    side = len(cut.mask)
    centres = dish.dish.from_unit(rng.uniform(-1, 1, (TRIES, 2)))
    corners = np.round(centres - side / 2).astype(int)
    placed = cut.cluster.prompt + np.tile(corners, 2)
    relative_radius = dish.dish.relative_radius(centres) + boxes.widths(placed) / (
        2 * dish.dish.minor
    )
    free = relative_radius < CLEAR_OF_WALL
    free &= ((corners >= 0) & (corners + side <= dish.pixels.shape[1::-1])).all(axis=1)
    free[boxes.overlaps(placed, taken)[0]] = False
    return corners[free.argmax()] if free.any() else None


def _blend(pixels: Array, cut: CutOut, corner: Array) -> None:
    side = len(cut.mask)
    under = pixels[corner[1] : corner[1] + side, corner[0] : corner[0] + side]
    # The colony keeps its contrast with the agar, in the light and the hue of its new place.
    gain = (np.median(under[::3, ::3], axis=(0, 1)) + 12) / (cut.agar + 12)
    colony = (cut.cluster.pixels + 12.0) * gain - 12
    widened = cv2.dilate(cut.mask.astype(np.float32), np.ones((3, 3), np.uint8))
    cover = OPACITY * cv2.GaussianBlur(widened, (0, 0), 0.6 + side / 100)[..., None]
    under[:] = (under * (1 - cover) + colony * cover).round().clip(0, 255)
