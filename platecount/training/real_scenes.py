"""Training scenes cut from real photos that may be learned from, labelled by a model.

Most get rendered colonies as well, whose labels are certain, on their real agar and rim.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from platecount.core import boxes, photo_files, photos
from platecount.core.arrays import Array
from platecount.core.bundle import SearchSettings
from platecount.core.dish import ROUND
from platecount.core.inference import Runtime
from platecount.core.measurements import Detection
from platecount.training.render import plate
from platecount.training.render.canvas import Canvas, View
from platecount.training.render.colonies import CIRCLE
from platecount.training.render.dice import Dice
from platecount.training.render.dish import Setting
from platecount.training.render.primitives import colour, rotation
from platecount.training.render.scenes import RADIUS, random_cultures
from platecount.training.scene_cache import SIDE
from platecount_detector.detect import detect
from platecount_detector.scaling import Frame

SURE, DOUBTFUL = 0.55, 0.25
"""A view that holds a score between these is skipped, so that a guess never becomes a label."""
FLOOR = 0.92
MOST_TRIES = 12


def real_scenes(
    path: Path, number: int, runtime: Runtime, settings: SearchSettings
) -> Iterator[plate.Scene]:
    content = photo_files.read_file(path)
    detection, _ = detect(content, runtime, settings)
    scores = detection.candidates.score
    if (scores >= SURE).sum() < 2 * ((scores > DOUBTFUL) & (scores < SURE)).sum():
        return  # The model has not understood this photo, so even its sure answers are suspect.
    frame = Frame.of(photos.decode(content, settings.dish_pixels))
    frame = frame.scaled(max(float(frame.step.mean()), 2 * detection.survey.dish.major / 1400))
    for index in range(number):
        dice = Dice(int(detection.photo_sha256[:8], 16), index)
        tries = (_scene(frame, detection, dice) for _ in range(MOST_TRIES))
        if scene := next((scene for scene in tries if scene), None):
            yield scene


def _scene(frame: Frame, detection: Detection, dice: Dice) -> plate.Scene | None:
    dish, candidates = detection.survey.dish, detection.candidates
    matrix = rotation(dice.angle()) * dice.scale(10, 18)
    centre = (
        dice.direction()
        * RADIUS
        * (
            dice.uniform(0.7, 0.92)
            if dish.shape == ROUND and dice.chance(0.7)
            else dice.uniform(0, 0.45)
        )
    )
    canvas = Canvas(View(SIDE, SIDE, matrix, SIDE / 2 - matrix @ centre), RADIUS, False, dice)
    photo_pixels = dish.major / RADIUS

    def to_view(points: Array) -> Array:
        return canvas.to_pixels((points - [dish.x, dish.y]) / photo_pixels)

    centres = boxes.centres(candidates.box)
    seen = (np.abs(to_view(centres) - SIDE / 2) < SIDE / 2).all(axis=1) & (dish.reach(centres) < 1)
    if (seen & (candidates.score > DOUBTFUL) & (candidates.score < SURE)).any():
        return None
    source = (
        frame.from_photo(np.moveaxis(canvas.grid, 0, -1) * photo_pixels + [dish.x, dish.y]) - 0.5
    )
    if ((source < 0) | (source > frame.size)).any(axis=2).mean() > 0.25:
        return None
    x, y = np.moveaxis(source, -1, 0).astype(np.float32)
    pixels = cv2.remap(frame.pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    box = candidates.box[seen & (candidates.score >= SURE)]
    radii = (
        boxes.sizes(box) / 2 - plate.BOX_MARGIN * photo_pixels / canvas.scale
    ) / plate.BOX_SCALE
    real = to_view(boxes.centres(box)[:, None] + CIRCLE * radii[:, None]).astype(np.float32)
    if len(real) > 30 or dice.chance(0.3):
        return plate.Scene(
            pixels, real, np.zeros(len(real), int), np.zeros((0, 4)), [], np.zeros(0)
        )
    canvas.image[:] = np.moveaxis(pixels, -1, 0) / 255
    agar = np.maximum(colour(*np.median(canvas.image[:, canvas.reach < FLOOR], axis=1)), 0.02)
    ground = Setting("backlit" if agar.mean() > 0.55 else "room", agar, FLOOR)
    taken = (
        np.column_stack([(boxes.centres(box) - [dish.x, dish.y]), radii.mean(axis=1)])
        / photo_pixels
    )
    cultures = random_cultures(canvas, 0.5, 2.5 if len(real) else 8, most=30, filmed=0, bare=0)
    grown = plate.finish(canvas, *plate.grow(canvas, ground, cultures, taken), canvas.growth)
    outlines = np.concatenate([real, grown.outlines])
    return replace(grown, outlines=outlines, species=np.zeros(len(outlines), int), maps=np.zeros(0))
