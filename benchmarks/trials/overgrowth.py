"""Grows lawns, streaks and pinpoints on real agar, to see whether any such plate reads low."""

from collections.abc import Iterator

import cv2
import numpy as np

from benchmarks.plates import Plate
from platecount.training.synthetic import plate
from platecount.training.synthetic.canvas import Canvas, View
from platecount.training.synthetic.growth import films
from platecount.training.synthetic.primitives import colour
from platecount.training.synthetic.rng import Rng
from platecount.training.synthetic.scenes import RADIUS, overgrowth
from platecount.training.synthetic.surroundings.dish import Setting
from platecount_common.imaging import overlay, photo_files, photos
from platecount_common.plate.dish import Dish
from platecount_detector.scaling import Frame

KINDS = ("dense", *films.KINDS)
DISH_PIXELS, FLOOR = 1300, 0.85
VISIBLE_LEVELS, LEAST_SHARE = 6, 0.1
"""Growth that changes less of the agar than this, by this much, is drawn again."""


def overgrown(agars: dict[Plate, Dish], trials: int) -> Iterator[tuple[str, bytes]]:
    """Each trial's kind of growth, and its photo."""
    for number, (real, dish) in enumerate(agars.items()):
        frame = Frame.of(photos.decode(photo_files.read_file(real.photo), DISH_PIXELS))
        frame = frame.crop(dish.bounds(0.15)).scaled(2 * dish.major / DISH_PIXELS)
        origin, *axes = frame.from_photo(dish.from_unit(np.array([[0, 0], [1, 0], [0, 1]])))
        width, height = frame.size.tolist()
        view = View(width, height, (np.array(axes) - origin).T / RADIUS, origin)
        for trial in range(number, trials, len(agars)):
            kind = KINDS[(trial // len(agars) + number) % len(KINDS)]
            yield kind, _grown(frame, view, kind, Rng(trial))


def _grown(frame: Frame, view: View, kind: str, rng: Rng) -> bytes:
    while True:
        canvas = Canvas(view, RADIUS, False, rng)
        canvas.image[:] = np.moveaxis(frame.pixels, -1, 0) / np.float32(255)
        on_agar = canvas.relative_radius[::8, ::8] < FLOOR
        agar = np.maximum(colour(*np.median(canvas.image[:, ::8, ::8][:, on_agar], axis=1)), 0.02)
        substrate = Setting("backlit" if agar.mean() > 0.6 else "room", agar, FLOOR)
        plate.grow(canvas, substrate, [overgrowth(rng, kind)], np.zeros((0, 3)))
        pixels = cv2.convertScaleAbs(cv2.merge(list(canvas.image.clip(0, 1))), alpha=255)
        change = cv2.absdiff(pixels, frame.pixels)[::8, ::8].max(axis=2)[on_agar]
        if (change >= VISIBLE_LEVELS).mean() >= LEAST_SHARE:
            return overlay.to_jpeg(pixels, 92)
