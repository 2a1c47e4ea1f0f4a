import numpy as np
import pytest

from platecount_common.models.bundle import ColourSettings
from platecount_postproc.lookalikes import lookalike_types

WHITE, BLUE, AGAR = (235, 232, 220), (40, 100, 190), (130, 120, 90)


def types(*groups, light=0.0):
    generator = np.random.default_rng(1)
    colour = np.vstack([generator.normal(shade, 4, (number, 3)) for number, shade, _ in groups])
    diameter = np.concatenate(
        [size * generator.lognormal(0, 0.18, number) for number, _, size in groups]
    )
    lighting = 1 - light * (generator.random((len(colour), 1)) > 0.5)
    names = lookalike_types(
        (colour * lighting).clip(0, 255), AGAR * lighting, diameter, ColourSettings()
    )
    return dict(zip(*np.unique(names, return_counts=True), strict=True))


def test_blue_and_white_get_their_own_counts():
    assert types((80, WHITE, 20), (7, BLUE, 20)) == {"white": 80, "blue": 7}


def test_large_and_small_get_their_own_counts():
    assert types((12, WHITE, 60), (50, WHITE, 12)) == {"large white": 12, "small white": 50}


@pytest.mark.parametrize("number", [1, 2, 10, 500])
def test_one_kind_stays_one_type_even_half_in_shadow(number):
    assert types((number, WHITE, 20), light=0.25) == {"white": number}
