"""Pastes one real colony on a clean real plate, to see how often it passes as a clean zero."""

from collections.abc import Iterator

import cv2
import numpy as np

from benchmarks.plates import Plate
from platecount_common.arrays import Array
from platecount_common.imaging import overlay, photo_files, photos
from platecount_common.plate import boxes
from platecount_common.plate.results import PlateResult

PLACES = ("open agar", "open agar", "rim", "grid or ink")
SIDE = 96
DIAMETERS_MM, DISH_MM = (0.8, 4.0), 65
"""A contact plate of 55 mm is about 65 mm across its lid."""
RIM = (0.74, 0.84)
"""Where the agar of a contact plate meets its wall, as a reach within the lid."""
LEAST_CONTRAST = 15


def cut_outs(results: dict[Plate, PlateResult]) -> list[Array]:
    """Lone colonies that are lighter than their agar, as they are under a ring light."""
    found = []
    for plate, result in results.items():
        if plate.set == "agar" and result.width > 1000:
            box = plate.labelled().boxes * ([result.width, result.height] * 2)
        elif plate.truth == ">0":
            box = result.colonies.box[result.colonies.counted]
        else:
            continue
        pixels = photos.decode(photo_files.read_file(plate.photo)).pixels
        lone = np.bincount(boxes.overlaps(box, box)[0], minlength=len(box)) == 1
        for left, top, right, bottom in box[lone].clip(0).astype(int)[:10]:
            patch = cv2.resize(
                pixels[top:bottom, left:right], (SIDE, SIDE), interpolation=cv2.INTER_AREA
            )
            if (
                np.median(patch[_distance() < 0.5])
                > np.median(patch[_distance() > 1.1]) + LEAST_CONTRAST
            ):
                found.append(patch)
    return found


def _distance(side: int = SIDE) -> Array:
    steps = np.linspace(-1, 1, side)
    return np.asarray(np.hypot(steps, steps[:, None]))


def pasted(
    clean: dict[Plate, PlateResult], colonies: list[Array], trials: int
) -> Iterator[tuple[str, bytes]]:
    generator = np.random.default_rng(0)
    for number, (plate, result) in enumerate(clean.items()):
        pixels = photos.decode(photo_files.read_file(plate.photo)).pixels
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        marks = cv2.absdiff(grey, cv2.medianBlur(grey, 151))
        for trial in range(number, trials, len(clean)):
            place = PLACES[(trial // len(clean) + number) % len(PLACES)]
            relative_radius = (
                generator.uniform(*RIM, 60)
                if place == "rim"
                else RIM[0] * np.sqrt(generator.random(60))
            )
            angle = generator.uniform(0, 2 * np.pi, 60)
            points = result.dish.from_unit(
                np.column_stack([np.cos(angle), np.sin(angle)]) * relative_radius[:, None]
            ).astype(int)
            x, y = points[
                marks[points[:, 1], points[:, 0]].argmax() if place == "grid or ink" else 0
            ]
            diameter = (
                np.exp(generator.uniform(*np.log(DIAMETERS_MM))) / DISH_MM * 2 * result.dish.major
            )
            colony = colonies[generator.integers(len(colonies))]
            yield place, overlay.to_jpeg(_paste(pixels, colony, x, y, round(diameter / 0.8)), 95)


def _paste(pixels: Array, colony: Array, x: int, y: int, side: int) -> Array:
    picture = pixels.copy()
    cover = np.clip((0.8 - _distance(side)) / 0.15 + 0.5, 0, 1)[..., None]
    target = picture[y - side // 2 :, x - side // 2 :][:side, :side]
    target[:] = (
        target * (1 - cover)
        + cv2.resize(colony, (side, side), interpolation=cv2.INTER_AREA) * cover
    )
    return picture
