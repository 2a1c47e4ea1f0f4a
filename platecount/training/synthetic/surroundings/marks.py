"""What people and moulds leave on the plastic: print, pen, labels, grids and embossing."""

import cv2
import numpy as np

from platecount.training.synthetic.canvas import Canvas
from platecount.training.synthetic.primitives import blur, colour, ramp, rotation
from platecount.training.synthetic.surroundings import lettering
from platecount.training.synthetic.surroundings.dish import Setting, grid_lines
from platecount_common.arrays import Array

PENS = [
    (0.03, 0.03, 0.04), (0.08, 0.06, 0.1), (0.05, 0.05, 0.05), (0.05, 0.15, 0.55),
    (0.1, 0.25, 0.6), (0.6, 0.05, 0.1), (0.05, 0.35, 0.2), (0.3, 0.1, 0.4),
]  # fmt: skip


def draw_marks(canvas: Canvas, setting: Setting) -> None:
    dice = canvas.dice
    if dice.chance(0.3 if setting.light == "ring-lit" else 0.06):
        lines = grid_lines(canvas, dice.uniform(5, 14), dice.uniform(0.1, 0.4))
        _emboss(canvas, setting, lines * canvas.within(setting.floor))
    if dice.chance(0.3 if setting.light == "ring-lit" else 0.06):
        # The letters and numbers that name a grid's squares.
        for spot in canvas.spots(dice.whole(1, 3), setting.floor):
            letter = canvas.stamp(
                lettering.text(dice, 1, dice.whole(1, 3)), spot, dice.uniform(4, 9), dice.angle()
            )
            _emboss(canvas, setting, letter)
    if setting.light == "ring-lit" and dice.chance(0.5):
        # A locking lid has its instructions moulded all round it.
        for spot in canvas.spots(dice.whole(1, 3), setting.floor):
            _moulding(canvas, setting, spot)
    # A whole dish is likelier to carry a mark than any one part of it.
    odds = 1.6 if min(canvas.shape) / canvas.scale > 60 else 1
    for probability, draw in (
        (0.24, _print), (0.2, _handwriting), (0.07, _code), (0.2, _moulding), (0.06, _tape),
    ):  # fmt: skip
        if dice.chance(probability * odds):
            for spot in canvas.spots(dice.whole(1, 2), setting.floor):
                draw(canvas, setting, spot)


def draw_wall_marks(canvas: Canvas, setting: Setting) -> None:
    """Writing and moulded lugs on the wall, seen edge-on as squashed smears."""
    dice = canvas.dice
    for spot in canvas.spots(1):
        angle = np.arctan2(spot[1], spot[0])
        centre = spot / canvas.reach_of(*spot) * dice.uniform(setting.floor - 0.03, 0.99)
        line = lettering.text(dice, dice.whole(1, 6), dice.whole(2, 4))
        line = cv2.resize(line, None, fx=dice.uniform(1, 3), fy=1)
        cover = canvas.stamp(line, centre, dice.uniform(1.2, 3.5), angle + np.pi / 2)
        if dice.chance(0.7):
            _ink(canvas, cover * canvas.within(1.0), dice.pick(PENS, 0.2), patchy=True)
        else:
            _emboss(canvas, setting, cover)


def _ink(canvas: Canvas, cover: Array, pen: Array, patchy: bool = False) -> None:
    dice = canvas.dice
    if patchy:
        cover = cover * np.clip(0.85 + 0.25 * canvas.noise(dice.scale(0.15, 1)), 0, 1)
    cover = blur(cover, min(dice.scale(0.01, 0.25 if patchy else 0.08) * canvas.scale, 5))
    canvas.paint(cover * dice.uniform(0.25, 1.0) ** 0.7, np.minimum(pen, canvas.image))
    rows, columns = np.nonzero(cover[::4, ::4] > 0.6)
    for index in dice.integers(len(rows), size=2) if len(rows) else ():
        canvas.note(
            "ink", canvas.grid[:, rows[index] * 4, columns[index] * 4], dice.scale(0.3, 1.5)
        )


def _emboss(canvas: Canvas, setting: Setting, cover: Array) -> None:
    dice = canvas.dice
    if dice.chance(0.6):
        cover = cv2.morphologyEx(cover, cv2.MORPH_GRADIENT, np.ones((dice.whole(2, 3),) * 2, "B"))
    cover = cover * np.clip(0.8 + 0.3 * canvas.noise(dice.scale(0.3, 4)), 0, 1.5)
    cover = blur(cover, min(dice.scale(0.02, 0.2) * canvas.scale, 3))
    darker = setting.light == "backlit" or (setting.light == "room" and dice.chance(0.5))
    shade = setting.agar * 0.3 if darker else np.minimum(setting.agar * 1.5 + 0.35, 1)
    canvas.paint(cover * dice.scale(0.06, 0.65), shade)


def _print(canvas: Canvas, setting: Setting, spot: Array) -> None:
    dice = canvas.dice
    lines = lettering.paragraph(dice)
    height = len(lines) / 40 * dice.scale(2.5, 10)
    bitmap = lettering.dot_matrix(dice, lines) if dice.chance(0.75) else lines
    cover = canvas.stamp(np.ascontiguousarray(bitmap[:, ::-1]), spot, height, dice.angle())
    pen = setting.agar * dice.uniform(0.1, 0.35) * dice.tint(0.08) + dice.uniform(0, 0.08)
    pen = pen * colour(1, 1, dice.uniform(1, 1.5))
    _ink(canvas, cover * canvas.within(setting.floor), pen)


def _code(canvas: Canvas, setting: Setting, spot: Array) -> None:
    dice = canvas.dice
    angle = canvas.dice.angle()
    height = canvas.dice.uniform(5, 12)
    bitmap = lettering.code(dice)
    if dice.chance(0.3):
        label = canvas.stamp(np.full_like(bitmap, 255), spot, height * 1.4, angle)
        canvas.paint(label * dice.uniform(0.4, 1), dice.uniform(0.6, 0.95))
    _ink(canvas, canvas.stamp(bitmap, spot, height, angle), setting.agar * 0.1)


def _handwriting(canvas: Canvas, setting: Setting, spot: Array) -> None:
    dice = canvas.dice
    size = canvas.dice.scale(2.5, 20)
    turn = rotation(canvas.dice.angle())
    letters = dice.whole(1, 7)
    places = (np.arange(letters) - letters / 2).repeat(dice.whole(1, 2)) * 0.75
    paths = [(lettering.scrawl(dice) + np.array([x, 0])) * size @ turn.T + spot for x in places]
    width = min(dice.scale(0.3, 2.4), size / 4)
    for _ in range(dice.choice([0, 1, 2])):
        dot = paths[dice.whole(0, len(paths) - 1)][-1] + dice.direction() * width * dice.uniform(
            1.5, 3
        )
        paths.append(dot + dice.normal(0, width / 5, (3, 2)))
        canvas.note("ink", dot, width * 0.7)
    cover = canvas.strokes(paths, width)
    _ink(canvas, cover * canvas.within(1.0), dice.pick(PENS, 0.2), patchy=True)


def _moulding(canvas: Canvas, setting: Setting, spot: Array) -> None:
    """A maker's name, a cavity number or an arrow, raised in the plastic."""
    dice = canvas.dice
    bitmap = np.pad(lettering.text(dice, dice.whole(1, 7), dice.whole(1, 3)), 6)
    if dice.chance(0.4):
        cv2.rectangle(bitmap, (1, 1), (bitmap.shape[1] - 2, bitmap.shape[0] - 2), 255, 2)
    _emboss(canvas, setting, canvas.stamp(bitmap, spot, dice.scale(2.5, 8), dice.angle()))


def _tape(canvas: Canvas, setting: Setting, spot: Array) -> None:
    dice = canvas.dice
    strip = np.full((40, dice.whole(50, 200)), 255, np.uint8)
    cover = canvas.stamp(strip, spot, dice.uniform(12, 25), dice.angle()) * canvas.within(1.0)
    canvas.paint(cover * dice.uniform(0.01, 0.1), 0.8)
    pockets = ramp((canvas.noise(dice.scale(0.7, 3)) - 1.7) * 8)
    canvas.paint(cover * pockets * dice.uniform(0, 0.07), 0.8)
    outline = cv2.morphologyEx(cover * (1 - pockets), cv2.MORPH_GRADIENT, np.ones((2, 2), "B"))
    _emboss(canvas, setting, outline)


def draw_counting_grid(canvas: Canvas, setting: Setting) -> None:
    """The ruled glass of a colony counter, seen through the agar."""
    dice = canvas.dice
    lines = grid_lines(canvas, 10, dice.uniform(0.15, 0.5))
    if dice.chance(0.5):
        finer = grid_lines(canvas, 10 / 3, dice.uniform(0.1, 0.25))
        lines = np.maximum(lines, finer * (canvas.noise(15) > 0))
    lines = blur(lines, dice.scale(0.02, 0.25) * canvas.scale) * dice.uniform(0.15, 0.8)
    canvas.paint(lines, setting.agar * 0.2 if setting.brightness > 0.4 else 0.85)
