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
    substrate = canvas.within(floor) if canvas.inoculated is None else canvas.inoculated
    return np.asarray(shape(canvas, species) * substrate)


def _streaks(canvas: Canvas, species: Species) -> Array:
    """The loop's passes, sector after sector, thinning into beads."""
    rng, paths, angle = canvas.rng, [], canvas.rng.angle()
    for sector in range(rng.integer(2, 4)):
        passes = rng.integer(3, 12)
        pitch = rng.uniform(0.03, 0.12) * (1 + 0.3 * sector)
        along, bend = np.linspace(-1, 1, 12), rng.normal(0, 0.06)
        for index in range(passes):
            across = 0.85 - index * pitch + along * rng.normal(0, 0.04) + bend * along**2
            path = np.column_stack([along * rng.uniform(0.4, 0.8) + rng.normal(0, 0.06), across])
            paths.append(path * canvas.radius @ rotation(angle).T)
        angle += rng.uniform(1.0, 1.7)
    width = float(np.clip(species.diameter * rng.log_uniform(0.6, 2.5), 0.8, 6))
    cover = blur(canvas.strokes(paths, width), min(0.25 * width * canvas.scale, 6))
    return np.asarray(cover * (1 + rng.uniform(0.1, 0.45) * canvas.noise(width)))


def _lawn(canvas: Canvas, species: Species) -> Array:
    """Most of the agar, with ragged margins and gaps that the spreader missed."""
    rng = canvas.rng
    margin = np.clip((canvas.relative_radius - rng.uniform(0.65, 1.0)) * 8, 0, 3)
    gaps = canvas.noise(rng.log_uniform(8, 40), rng.log_uniform(1, 4)) * rng.uniform(0.1, 0.6)
    pores = canvas.noise(np.clip(species.diameter, 0.4, 2)) * rng.uniform(0.05, 0.45)
    return np.clip(rng.uniform(0.7, 1.4) + gaps + pores - margin, 0, 1)


def _spreader(canvas: Canvas, species: Species) -> Array:
    """A film that ran out from one point, often along the wall, in lobes or branches."""
    rng = canvas.rng
    centre = rng.direction() * canvas.radius * rng.uniform(0.3, 1)
    distance = np.hypot(*canvas.offsets((slice(None), slice(None)), centre))
    lobes = 0.25 * canvas.noise(rng.uniform(8, 25))
    branches = rng.uniform(0.03, 0.3) * canvas.noise(rng.log_uniform(1, 5))
    return np.clip(
        1.5 - distance / (canvas.radius * rng.uniform(0.45, 1.1)) + lobes + branches, 0, 1
    )


def _even_lawn(canvas: Canvas, species: Species) -> Array:
    """Nothing shows it but its margin, which stops short of the wall, and a few tears."""
    rng = canvas.rng
    edge = rng.uniform(0.78, 0.93) + rng.log_uniform(0.005, 0.04) * canvas.noise(
        rng.log_uniform(3, 20)
    )
    edge += rng.uniform(0, 0.012) * canvas.noise(np.clip(species.diameter, 0.4, 2))
    tears = canvas.noise(rng.log_uniform(0.8, 4), rng.log_uniform(1, 8)) > rng.uniform(2.2, 4)
    return np.asarray(ramp((edge - canvas.relative_radius) * 40) * ~tears)
