"""The shapes of growth that cannot be counted: streaks, lawns and spreaders."""

import numpy as np

from platecount.training.synthetic.canvas import Canvas
from platecount.training.synthetic.growth.species import Species
from platecount.training.synthetic.primitives import blur, ramp, rotation
from platecount_common.arrays import Array

KINDS = ("streaks", "lawn", "spreader", "even lawn")


def film(canvas: Canvas, kind: str, species: Species, floor: float) -> Array:
    """The share of each pixel that the film covers."""
    shape = dict(zip(KINDS, (_streaks, _lawn, _spreader, _even_lawn), strict=True))[kind]
    ground = canvas.within(floor) if canvas.inoculated is None else canvas.inoculated
    return np.asarray(shape(canvas, species) * ground)


def _streaks(canvas: Canvas, species: Species) -> Array:
    """The loop's passes, sector after sector, thinning into beads."""
    dice, paths, angle = canvas.dice, [], canvas.dice.angle()
    for sector in range(dice.whole(2, 4)):
        passes = dice.whole(3, 12)
        pitch = dice.uniform(0.03, 0.12) * (1 + 0.3 * sector)
        along, bend = np.linspace(-1, 1, 12), dice.normal(0, 0.06)
        for index in range(passes):
            across = 0.85 - index * pitch + along * dice.normal(0, 0.04) + bend * along**2
            path = np.column_stack([along * dice.uniform(0.4, 0.8) + dice.normal(0, 0.06), across])
            paths.append(path * canvas.radius @ rotation(angle).T)
        angle += dice.uniform(1.0, 1.7)
    width = float(np.clip(species.diameter * dice.scale(0.6, 2.5), 0.8, 6))
    cover = blur(canvas.strokes(paths, width), min(0.25 * width * canvas.scale, 6))
    return np.asarray(cover * (1 + dice.uniform(0.1, 0.45) * canvas.noise(width)))


def _lawn(canvas: Canvas, species: Species) -> Array:
    """Most of the agar, with ragged margins and gaps that the spreader missed."""
    dice = canvas.dice
    margin = np.clip((canvas.reach - dice.uniform(0.65, 1.0)) * 8, 0, 3)
    gaps = canvas.noise(dice.scale(8, 40), dice.scale(1, 4)) * dice.uniform(0.1, 0.6)
    pores = canvas.noise(np.clip(species.diameter, 0.4, 2)) * dice.uniform(0.05, 0.45)
    return np.clip(dice.uniform(0.7, 1.4) + gaps + pores - margin, 0, 1)


def _spreader(canvas: Canvas, species: Species) -> Array:
    """A film that ran out from one point, often along the wall, in lobes or branches."""
    dice = canvas.dice
    centre = dice.direction() * canvas.radius * dice.uniform(0.3, 1)
    distance = np.hypot(*canvas.offsets((slice(None), slice(None)), centre))
    lobes = 0.25 * canvas.noise(dice.uniform(8, 25))
    branches = dice.uniform(0.03, 0.3) * canvas.noise(dice.scale(1, 5))
    return np.clip(
        1.5 - distance / (canvas.radius * dice.uniform(0.45, 1.1)) + lobes + branches, 0, 1
    )


def _even_lawn(canvas: Canvas, species: Species) -> Array:
    """Nothing shows it but its margin, which stops short of the wall, and a few tears."""
    dice = canvas.dice
    edge = dice.uniform(0.78, 0.93) + dice.scale(0.005, 0.04) * canvas.noise(dice.scale(3, 20))
    edge += dice.uniform(0, 0.012) * canvas.noise(np.clip(species.diameter, 0.4, 2))
    tears = canvas.noise(dice.scale(0.8, 4), dice.scale(1, 8)) > dice.uniform(2.2, 4)
    return np.asarray(ramp((edge - canvas.reach) * 40) * ~tears)
