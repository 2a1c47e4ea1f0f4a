import numpy as np
import pytest

from platecount.training.reports.statistics import Agreement, Ratio, difference


def mean_of(values, plates=None):
    return Ratio.of(values, np.ones(len(values)), plates or range(len(values)))


@pytest.mark.parametrize(("plates", "clear"), [(5, False), (6, True)])
def test_winning_on_every_plate_is_clear_only_from_six(plates, clear):
    errors = np.linspace(0.1, 0.9, plates)
    assert difference(mean_of(errors - 0.05), mean_of(errors)).is_clear == clear


def test_many_photos_of_a_few_plates_are_not_more_evidence():
    plates = [0, 1, 2] * 10
    gap = difference(mean_of([0.1] * 30, plates), mean_of([0.5] * 30, plates))
    assert (gap.value, gap.interval, gap.is_clear) == (pytest.approx(-0.4), None, False)


def test_equal_models_are_seldom_told_apart():
    errors = np.random.default_rng(1).exponential(0.1, (300, 2, 7))
    assert np.mean([difference(*map(mean_of, pair)).is_clear for pair in errors]) < 0.07


def test_agreement_is_bland_and_altmans_and_sets_bare_plates_apart():
    rows = [(110, 90), (90, 110)] * 3 + [(1, 0), (0, 0)]
    pairs = Agreement.of([(*row, number) for number, row in enumerate(rows)])
    limit = 1.96 * 0.2 * (6 / 5) ** 0.5
    assert pairs.bias.value == pytest.approx(0)
    assert pairs.limits == pytest.approx((-limit, limit))
    assert pairs.error.value == pytest.approx((20 / 90 + 20 / 110) / 2)
    assert (pairs.false_growth, pairs.false_zeros) == ((1, 2), (0, 6))
