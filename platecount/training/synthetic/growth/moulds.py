"""Draws moulds: a dense centre that thins into hyphae, with no edge to speak of."""

import cv2
import numpy as np

from platecount.training.synthetic.canvas import Canvas
from platecount.training.synthetic.growth.colonies import CIRCLE, OUTLINE_POINTS
from platecount.training.synthetic.primitives import ramp, wide_blur
from platecount.training.synthetic.surroundings.dish import Setting
from platecount_common.arrays import Array

MYCELIA = [(0.92, 0.92, 0.92), (0.75, 0.75, 0.76), (0.9, 0.87, 0.75), (0.85, 0.75, 0.72)]
SPORES = [
    (0.2, 0.33, 0.28), (0.3, 0.4, 0.2), (0.08, 0.07, 0.06), (0.25, 0.22, 0.12), (0.75, 0.68, 0.25),
    (0.4, 0.45, 0.45), (0.7, 0.4, 0.35),
]  # fmt: skip
FRINGE = 1.8
"""How far the last hyphae reach, in radii of what a person would outline."""


def draw_moulds(canvas: Canvas, substrate: Setting, placed: Array) -> list[Array]:
    """Returns their outlines in pixels. `placed` has rows of x, y and radius in millimetres."""
    rng = canvas.rng
    mycelium, spores = np.zeros((2, *canvas.shape), np.float32)
    steepness, feathering = rng.log_uniform(1.6, 7), rng.log_uniform(0.02, 0.18)
    lobes, ripeness = rng.uniform(0.01, 0.09), rng.uniform(0.3, 0.85) * rng.chance(0.5)
    rings = rng.uniform(0.05, 0.25) * rng.chance(0.3)
    wander = canvas.noise(rng.log_uniform(0.5, 2)) * rng.uniform(0.02, 0.15)
    outlines = []
    for *centre, radius in placed:
        edge = radius * np.exp(lobes * rng.wave(OUTLINE_POINTS, rng.integer(2, 9)))
        outlines.append(canvas.to_pixels(centre + CIRCLE * edge[:, None]))
        if (window := canvas.window(np.array(centre), edge.max() * FRINGE)) is None:
            continue
        x, y = canvas.offsets(window, np.array(centre))
        turn: Array = cv2.phase(x, y) / (2 * np.pi)
        local_edge = np.interp(turn * OUTLINE_POINTS, range(OUTLINE_POINTS + 1), [*edge, edge[0]])
        distance = cv2.magnitude(x, y) / local_edge.astype(np.float32)
        strands = rng.wave(512, int(np.clip(radius * canvas.scale * 1.5, 10, 200)))
        hyphae = strands[((turn + wander[window] / (6 * radius)) * 512).astype(int) % 512]
        distance *= 1 + feathering * hyphae * np.minimum(distance, 1) * 0.6
        density = np.exp(-1.3 * np.abs(distance) ** steepness) * ramp((FRINGE - 0.3 - distance) * 2)
        density *= 1 + rings * np.cos(distance * rng.uniform(10, 20))
        mycelium[window] += density * rng.uniform(0.6, 1.2) * min(1, 0.5 + radius / 4)
        ripe = ramp((ripeness * min(1, radius / 2.5) - distance) / rng.uniform(0.1, 0.5) - 0.5)
        spores[window] = np.maximum(spores[window], ripe)
    inside = canvas.within(substrate.floor + 0.015)
    fluff = 1 + rng.log_uniform(0.02, 0.15) * canvas.noise(rng.log_uniform(0.15, 0.7))
    # Thin mycelium runs on between the colonies, and is nobody's.
    haze = wide_blur(mycelium, 3 * canvas.scale) * rng.uniform(0, 0.6)
    cover = (1 - np.exp(-rng.log_uniform(0.8, 3.5) * (mycelium + haze) * fluff)) * inside
    shade = rng.pick(MYCELIA, 0.03)
    if np.abs(shade - substrate.agar).max() < 0.15 or substrate.light == "backlit":
        shade = substrate.agar * rng.uniform(0.3, 0.75) * rng.tint(0.1)
    canvas.paint(cover, shade)
    canvas.paint(np.clip(spores * fluff, 0, 1) * inside * 0.9, rng.pick(SPORES, 0.15))
    canvas.growth = np.maximum(canvas.growth, ramp((mycelium - 0.25) * 5) * inside)
    return outlines
