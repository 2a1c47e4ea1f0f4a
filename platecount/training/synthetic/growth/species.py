"""How one kind of organism looks on one plate."""

from dataclasses import dataclass, replace

import numpy as np

from platecount.training.synthetic.primitives import colour
from platecount.training.synthetic.rng import Rng
from platecount.training.synthetic.surroundings.dish import Setting
from platecount_common.arrays import Array

PIGMENTS = [
    (0.95, 0.93, 0.85), (0.95, 0.9, 0.65), (0.9, 0.75, 0.2), (0.92, 0.55, 0.25), (0.9, 0.45, 0.55),
    (0.55, 0.08, 0.15), (0.1, 0.5, 0.6), (0.15, 0.2, 0.55), (0.06, 0.05, 0.05),
    (0.12, 0.08, 0.1), (0.45, 0.5, 0.35), (0.42, 0.42, 0.18),
    (0.4, 0.2, 0.45),
    (0.4, 0.25, 0.12), (0.3, 0.42, 0.3), (1.0, 1.0, 1.0),
]  # fmt: skip
PROFILE_STEPS = 48


@dataclass(frozen=True)
class Species:
    diameter: float
    """The typical colony, in millimetres."""
    spread: float
    shade: Array
    core_shade: Array
    core: float
    """How far out the core's colour reaches; 0 for none."""
    profile: Array
    """Density from the centre to the edge."""
    softness: float
    lobes: float
    lobe_count: int
    elongation: float
    fusion: float
    """How readily neighbours flow together."""
    veil: float
    """How much of what lies under a colony it hides."""
    grain: float
    spokes: float
    relief: float
    gloss: float
    halo: float
    contrast: float
    diffusion: float = 0
    """How strongly its colour stains the agar around."""


def draw_species(rng: Rng, setting: Setting, diameter: float, boldness: float) -> Species:
    large = diameter > 3
    mould = diameter > 12 or (large and rng.chance(0.12))
    shade = _shade(rng, setting, large, boldness)
    lit_from_above = setting.light != "backlit"
    glassy = setting.light == "room" and np.abs(shade - setting.agar).max() < 0.15
    irregular = mould or rng.chance(0.45 if large else 0.1)
    return Species(
        diameter=diameter,
        spread=rng.log_uniform(0.05, 0.35),
        shade=shade,
        core_shade=rng.pick(PIGMENTS, 0.1) if rng.chance(0.5) else shade * rng.uniform(0.5, 1.2),
        core=rng.uniform(0.2, 0.8) if rng.chance(0.7 if mould else 0.12) else 0,
        profile=_profile(rng, large, mould),
        softness=rng.log_uniform(0.02, 0.5 if large else 0.25),
        lobes=rng.log_uniform(0.025, 0.11) if irregular else rng.uniform(0, 0.025),
        lobe_count=round(rng.log_uniform(3, 28 if large else 6)),
        elongation=rng.uniform(0.3, 0.9) if diameter < 2 and rng.chance(0.1) else 0.05,
        fusion=rng.log_uniform(7, 22),
        veil=rng.uniform(0.6, 1) if rng.chance(0.7) else rng.uniform(0.1, 0.6),
        grain=rng.log_uniform(0.02, 0.18) if rng.chance(0.6 if large else 0.15) else 0,
        spokes=rng.log_uniform(0.03, 0.2) if rng.chance(0.6 if mould else 0.15 * large) else 0,
        relief=rng.log_uniform(0.03, 0.35) if rng.chance(0.6 if lit_from_above else 0.15) else 0,
        gloss=rng.log_uniform(0.15, 1.5)
        if lit_from_above and not mould and rng.chance(0.85 if glassy else 0.45)
        else 0,
        halo=rng.sign() * rng.log_uniform(0.04, 0.35) if rng.chance(0.1) else 0,
        contrast=float(np.abs(shade - setting.agar).max()),
    )


def plainest(species: Species) -> Species:
    dome = np.sqrt(1 - 0.6 * np.linspace(0, 1, PROFILE_STEPS, dtype=np.float32) ** 2)
    smooth = dict.fromkeys(("core", "lobes", "elongation", "grain", "spokes", "gloss", "halo"), 0)
    return replace(species, spread=0.1, softness=0.08, profile=dome, **smooth)  # type: ignore[arg-type]


def _shade(rng: Rng, setting: Setting, large: bool, boldness: float) -> Array:
    """A colour that a person could tell from the agar, if sometimes only just."""
    agar = setting.agar
    least = (0.025 if large else 0.04) + 0.035 * setting.brightness
    if setting.light in ("ring-lit", "dark-field"):
        # Growth scatters light, so on a dark ground it is never as faint as a ghost of the lamp.
        least = 0.14 if setting.light == "ring-lit" else 0.08
    while True:
        if rng.chance({"backlit": 0.15, "ring-lit": 0.4}.get(setting.light, 0.25)):
            shade = agar + (rng.pick(PIGMENTS, 0.12) - agar) * rng.uniform(0.4, 1)
        elif setting.light == "backlit":
            absorbance = colour(1, rng.uniform(1, 1.6), rng.log_uniform(1.1, 4))
            shade = agar * np.exp(-absorbance * rng.log_uniform(0.04 if large else 0.1, 1.0))
        elif setting.light == "room" and setting.brightness > 0.38 and rng.chance(0.6):
            absorbance = colour(rng.uniform(-0.3, 1), 1, rng.log_uniform(1.5, 6))
            shade = agar * np.exp(-absorbance * rng.log_uniform(0.02, 0.2))
        else:
            cream = colour(1, rng.uniform(0.88, 1), rng.uniform(0.55, 1))
            light = cream if rng.chance(0.7) else agar / agar.max()
            shade = agar + (light - agar) * rng.log_uniform(0.1, 1.0)
        inky = setting.brightness < 0.3 and shade.mean() < setting.brightness and rng.chance(0.85)
        if np.abs(shade - agar).max() > least * boldness and not inky:
            return np.asarray(shade, np.float32)


def _profile(rng: Rng, large: bool, mould: bool) -> Array:
    radius = np.linspace(0, 1, PROFILE_STEPS, dtype=np.float32)
    # Motile species thin out to nothing.
    edge = rng.uniform(0.03, 0.2) if large and rng.chance(0.25) else rng.uniform(0.15, 1.0)
    profile = edge + (1 - edge) * (1 - radius**2) ** rng.log_uniform(0.4, 1.8)
    if rng.chance(0.35 if large else 0.08):
        ring = np.exp(-np.square((radius - rng.uniform(0.55, 0.95)) / rng.uniform(0.08, 0.3)))
        profile = profile * rng.uniform(0.45, 0.9) + ring * rng.uniform(0.15, 0.5)
    if rng.chance(0.15):
        profile += rng.uniform(-0.35, 0.6) * np.exp(-np.square(radius / rng.uniform(0.12, 0.45)))
    if rng.chance(0.6 if mould else 0.15 * large):
        profile *= 1 + rng.uniform(0.04, 0.2) * np.cos(radius * rng.uniform(8, 25))
    return np.asarray(profile / profile.max())
