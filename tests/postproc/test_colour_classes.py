from dataclasses import replace

import numpy as np
import pytest

from platecount_common.plate.options import ColourClass, CountOptions
from platecount_postproc.judge import judge
from tests.postproc.plates import Spot, measured
from tests.refusals import refused

AGAR, PINK, BLUE, CREAM = (150, 140, 100), (200, 100, 140), (40, 70, 160), (200, 200, 150)
ON_AGAR = tuple(
    ColourClass.from_examples(name, [colour + AGAR])
    for name, colour in (("pink", PINK), ("blue", BLUE))
)
WITHOUT_AGAR = (ColourClass("pink", PINK), ColourClass("blue", BLUE))
DIM, BRIGHT, TUNGSTEN, SHADE = 0.5, 1.25, (1.15, 0.95, 0.68), (0.75, 0.95, 1.2)


def judged(colours, classes, light=1, agar=AGAR):
    plate = measured([Spot(300 + 100 * i, 500) for i in range(len(colours))])
    colour, background = (
        (np.array(rgb) * light).clip(0, 255).astype(np.uint8)
        for rgb in (colours, [agar] * len(colours))
    )
    appearance = replace(plate.appearance, colour=colour, background=background)
    return judge(replace(plate, appearance=appearance), CountOptions(classes=classes))


@pytest.mark.parametrize("light", [1, DIM, BRIGHT, TUNGSTEN, SHADE])
def test_examples_hold_in_other_lighting(light):
    result = judged([PINK, BLUE, CREAM], ON_AGAR, light)
    assert (result.colonies.label.tolist(), result.flags) == (["pink", "blue", "other"], ())


@pytest.mark.parametrize(
    ("light", "agar"), [(0.2, AGAR), (2, AGAR), ((1.4, 1, 0.4), AGAR), (1, (10, 10, 12))]
)
def test_colours_that_cannot_be_judged_against_the_agar_are_unknown(light, agar):
    result = judged([PINK, BLUE], ON_AGAR, light, agar)
    assert (set(result.colonies.label), result.flags) == ({"unknown"}, ("unknown_colour",))


def test_another_backdrop_behind_the_agar_does_not_hide_a_class():
    result = judged([PINK], ON_AGAR, agar=(65, 75, 42))
    assert result.colonies.label[0] != "other"


def test_a_dark_agar_that_is_lit_as_in_the_examples_is_no_obstacle():
    classes = (ColourClass.from_examples("pink", [(*PINK, 8, 8, 10)]),)
    result = judged([PINK, CREAM], classes, agar=(9, 8, 10))
    assert (result.colonies.label.tolist(), result.agar_colour) == (["pink", "other"], (9, 8, 10))


@pytest.mark.parametrize("light", [DIM, TUNGSTEN, SHADE])
def test_examples_with_no_agar_never_read_zero_unflagged_in_other_lighting(light):
    result = judged([PINK, BLUE], WITHOUT_AGAR, light)
    assert result.colonies.label.tolist() == ["pink", "blue"] or "unknown_colour" in result.flags
    assert "other" not in result.colonies.label


def test_examples_may_mix_those_with_an_agar_and_those_without():
    mixed = ColourClass.from_examples("pink", [BLUE, PINK + AGAR])
    assert (mixed.examples, mixed.agar) == (PINK + BLUE, AGAR)
    with refused("FIELD_INVALID"):
        ColourClass("pink", PINK, AGAR + AGAR)
