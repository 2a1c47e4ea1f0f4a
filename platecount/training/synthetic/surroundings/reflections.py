"""Lamps, windows and the photographer, mirrored in the lid or the agar."""

import cv2
import numpy as np

from platecount.training.synthetic.canvas import Canvas
from platecount.training.synthetic.primitives import blur, ramp, rotation, wide_blur
from platecount.training.synthetic.surroundings.dish import Setting
from platecount_common.arrays import Array

HIDING = 0.5
"""A reflection that is at least this opaque is glare: it could hide a faint colony."""


def draw_reflections(canvas: Canvas, setting: Setting) -> None:
    rng = canvas.rng
    for draw, probability in ((_room, 0.3), (_panes, 0.25), (_tubes, 0.08), (_leds, 0.07)):
        if rng.chance(probability):
            for spot in canvas.spots(1, setting.floor):
                draw(canvas, spot)


def _mirror(canvas: Canvas, opacity: Array) -> None:
    opacity = opacity * canvas.within(1.0)
    canvas.paint(opacity, canvas.rng.uniform(0.85, 1.05) * canvas.rng.tint(0.03))
    canvas.glare = np.maximum(canvas.glare, ramp((opacity - HIDING) * 8))


def _room(canvas: Canvas, spot: Array) -> None:
    """A lid mirrors the whole ceiling as a veil, with the phone and the hands as holes in it."""
    rng = canvas.rng
    room = np.full((192, 192), rng.integer(120, 255), np.uint8)
    for _ in range(rng.integer(1, 7)):
        start, stop = rng.integers(0, 192, (2, 2)).tolist()
        if rng.chance(0.5):
            cv2.rectangle(room, start, stop, rng.integer(0, 255), -1)
        else:
            cv2.line(room, start, stop, rng.integer(0, 255), rng.integer(1, 14), cv2.LINE_AA)
    cv2.rectangle(room, (80, 96), (80 + rng.integer(20, 50), 170), rng.integer(0, 60), -1)
    for lens in range(rng.integer(0, 3)):
        cv2.circle(room, (87, 103 + 8 * lens), 3, rng.integer(30, 110), 1, cv2.LINE_AA)
    veil = canvas.stamp(
        blur(room, rng.log_uniform(0.4, 5)), spot, rng.log_uniform(110, 260), rng.angle()
    )
    if rng.chance(0.3):
        veil *= 1 + rng.uniform(0.03, 0.2) * canvas.noise(
            rng.log_uniform(0.2, 2), rng.log_uniform(1, 10)
        )
    _mirror(canvas, veil * rng.log_uniform(0.06, 0.4))


def _panes(canvas: Canvas, spot: Array) -> None:
    rng = canvas.rng
    pane = np.pad(np.full((24, rng.integer(24, 120)), 255, np.uint8), 24)
    if rng.chance(0.3):
        pane[:, :: rng.integer(10, 30)] = 0
    cover = canvas.stamp(
        blur(pane, rng.log_uniform(0.4, 6)), spot, rng.log_uniform(10, 100), rng.angle()
    )
    if rng.chance(0.25):
        canvas.image *= 1 - cover * canvas.within(1.0) * rng.uniform(0.05, 0.4)
    else:
        _mirror(
            canvas,
            cover * (rng.uniform(0.55, 1) if rng.chance(0.3) else rng.log_uniform(0.03, 0.4)),
        )


def _tubes(canvas: Canvas, spot: Array) -> None:
    """Strip lights and ring lights, which the agar's curve bends and its ripples break up."""
    rng = canvas.rng
    along = np.linspace(-1, 1, 40)
    if rng.chance(0.3):
        paths = [
            np.column_stack([np.cos(along * np.pi), np.sin(along * np.pi)]) * rng.log_uniform(4, 30)
        ]
    else:
        tube = np.column_stack([along * rng.log_uniform(3, 30), along**2 * rng.normal(0, 3)])
        paths = [tube + np.array([0, row * rng.uniform(2, 6)]) for row in range(rng.integer(1, 3))]
    turn = rotation(rng.angle())
    cover = canvas.strokes([path @ turn + spot for path in paths], rng.log_uniform(0.4, 3))
    cover *= np.clip(1 + rng.uniform(0, 0.6) * canvas.noise(rng.log_uniform(0.3, 3)), 0, 1)
    _mirror(
        canvas, wide_blur(cover, rng.log_uniform(0.05, 0.8) * canvas.scale) * rng.uniform(0.2, 1)
    )


def _leds(canvas: Canvas, spot: Array) -> None:
    """Equal white spots in a ring, a row or a grid. Only their order tells them from colonies."""
    rng, radius = canvas.rng, canvas.rng.log_uniform(0.3, 1.1)
    pitch = radius * rng.uniform(3, 6.5)
    if rng.chance(0.7):
        number = rng.integer(10, 60)
        turn = np.arange(number) * (2 * np.pi / number)
        lamps = (np.column_stack([np.cos(turn) - 1, np.sin(turn)])) * pitch * number / (2 * np.pi)
    else:
        lamps = (np.argwhere(np.ones((rng.integer(1, 5), rng.integer(6, 14)))) - [0, 3]) * pitch
    lamps = lamps @ rotation(rng.angle()) + spot
    dots = canvas.strokes([np.array([lamp, lamp]) for lamp in lamps], 2 * radius)
    dots = blur(dots, radius * canvas.scale * rng.log_uniform(0.08, 0.4)) * canvas.within(1.0)
    glow = wide_blur(dots, 2 * radius * canvas.scale) * rng.uniform(0, 0.8)
    canvas.paint(np.minimum(dots * rng.uniform(0.6, 1.5) + glow, 1), rng.uniform(0.85, 1.05))
    around = canvas.strokes([np.array([lamp, lamp]) for lamp in lamps], 1.6 * pitch)
    canvas.glare = np.maximum(canvas.glare, around * canvas.within(1.0))
    for lamp in lamps[:: len(lamps) // 3]:
        canvas.note("glint", lamp, radius)
