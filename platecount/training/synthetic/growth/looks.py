"""The looks that selective media and stains give to colonies, as changes to an ordinary species."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from platecount.training.synthetic.growth.species import PROFILE_STEPS, Species
from platecount.training.synthetic.rng import Rng
from platecount.training.synthetic.surroundings.dish import Setting
from platecount_common.arrays import Array

DARKS = [
    (0.03, 0.03, 0.03), (0.08, 0.05, 0.06), (0.05, 0.06, 0.2), (0.16, 0.1, 0.17),
    (0.2, 0.1, 0.05), (0.04, 0.16, 0.14), (0.14, 0.14, 0.16),
]  # fmt: skip
DYES = [
    (0.05, 0.45, 0.55), (0.08, 0.2, 0.55), (0.15, 0.08, 0.6), (0.5, 0.08, 0.3), (0.75, 0.08, 0.12),
    (0.85, 0.35, 0.5), (0.1, 0.4, 0.25), (0.3, 0.12, 0.4), (0.35, 0.03, 0.08), (0.85, 0.5, 0.1),
]  # fmt: skip
LEAST_CONTRAST = 0.07


def _dome(rng: Rng, edge: float) -> Array:
    radius = np.linspace(0, 1, PROFILE_STEPS, dtype=np.float32)
    return np.asarray(edge + (1 - edge) * (1 - radius**2) ** rng.log_uniform(0.4, 1.5))


def _glossy_dark(species: Species, setting: Setting, rng: Rng) -> Species:
    """As on Baird-Parker, XLD or EMB agar. Only its highlight and shape tell it from ink."""
    return replace(
        species,
        shade=rng.pick(DARKS, 0.2),
        profile=_dome(rng, rng.uniform(0.6, 1)),
        core=0,
        gloss=rng.log_uniform(0.5, 3) if rng.chance(0.8) else 0,
        diffusion=rng.uniform(0.1, 0.6) if rng.chance(0.35) else 0,
        halo=rng.sign() * rng.log_uniform(0.05, 0.3) if rng.chance(0.25) else 0,
    )


def _dyed(species: Species, setting: Setting, rng: Rng) -> Species:
    """A chromogen or an indicator, darkest at the centre, which may leak into the agar."""
    shade = rng.pick(DYES, 0.15)
    return replace(
        species,
        shade=shade + (setting.agar - shade) * rng.uniform(0, 0.5),
        profile=_dome(rng, rng.uniform(0.3, 0.9)),
        core=rng.uniform(0.3, 0.7) if rng.chance(0.5) else 0,
        core_shade=shade * rng.uniform(0.25, 0.8),
        softness=rng.log_uniform(0.1, 0.6),
        spread=rng.uniform(0.12, 0.45),
        diffusion=rng.uniform(0.15, 0.8) if rng.chance(0.65) else 0,
    )


def _dark_centred(species: Species, setting: Setting, rng: Rng) -> Species:
    """A pale colony with a black or coloured eye. It is one colony, as wide as its pale part."""
    return replace(
        species,
        shade=setting.agar + (rng.tint(0.05) * 0.9 - setting.agar) * rng.uniform(0.25, 0.9),
        profile=_dome(rng, rng.uniform(0.6, 1)),
        core=rng.uniform(0.3, 0.8),
        core_shade=rng.pick(DARKS + DYES, 0.15),
    )


def _creamy(species: Species, setting: Setting, rng: Rng) -> Species:
    """Smooth, round and opaque, as most bacteria and yeasts are."""
    cream = rng.pick([(0.95, 0.93, 0.85), (0.92, 0.85, 0.62), (0.9, 0.9, 0.9)], 0.04)
    return replace(
        species,
        shade=setting.agar + (cream - setting.agar) * rng.uniform(0.25, 1),
        profile=_dome(rng, rng.uniform(0.5, 1)),
        core=0,
        lobes=rng.uniform(0, 0.015),
        softness=rng.log_uniform(0.02, 0.15),
        fusion=rng.log_uniform(10, 30),
    )


def _faint(species: Species, setting: Setting, rng: Rng) -> Species:
    """Translucent, and often given away only by a highlight."""
    contrast = rng.log_uniform(0.03, 0.09)
    return replace(
        species,
        shade=setting.agar + (species.shade - setting.agar) * min(contrast / species.contrast, 1),
        profile=_dome(rng, rng.uniform(0.5, 1)),
        softness=rng.log_uniform(0.02, 0.15),
        core=0,
        gloss=rng.log_uniform(0.15, 1.5) if rng.chance(0.55) else 0,
    )


LOOKS: dict[str, Callable[[Species, Setting, Rng], Species]] = {
    "glossy dark": _glossy_dark,
    "dyed": _dyed,
    "dark-centred": _dark_centred,
    "creamy": _creamy,
    "faint": _faint,
}


def with_look(species: Species, look: str, setting: Setting, rng: Rng) -> Species:
    """The species stays as it is where that look would not show on this agar."""
    changed = LOOKS[look](species, setting, rng)
    contrast = float(np.abs(changed.shade - setting.agar).max())
    shows = contrast > LEAST_CONTRAST or look == "faint"
    return replace(changed, contrast=contrast) if shows else species
