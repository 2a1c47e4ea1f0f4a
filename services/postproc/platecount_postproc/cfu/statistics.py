"""Poisson statistics for counts.

Whole numbers make these short sums, which spares every installation SciPy's 110 MB. The tests
check them against SciPy.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

TAIL = 0.025
LIKELIHOOD_DROP = 1.920729410347062
"""Half of chi-squared's 95% point with one degree of freedom."""
LOG10_POISSON_VARIANCE = 0.18861


def _log_survival(count: int, mean: float) -> float:
    """log P(X >= count), summed outwards from the tail's edge so that nothing overflows."""
    upper = mean < count
    edge = count if upper else count - 1
    total, term, k = 0.0, 1.0, edge
    while term > 1e-17 * total and k >= 0:
        total += term
        term, k = (term * mean / (k + 1), k + 1) if upper else (term * k / mean, k - 1)
    log_tail = edge * math.log(mean) - mean - math.lgamma(edge + 1) + math.log(total)
    return log_tail if upper else math.log1p(-math.exp(log_tail))


def _bisect(rising: Callable[[float], float], low: float, high: float) -> float:
    """Where a rising function passes zero, by bisecting the logarithm."""
    while high > low * (1 + 1e-11):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return high


@lru_cache(maxsize=8192)
def poisson_interval(count: int) -> tuple[float, float]:
    """Garwood's exact 95% interval."""

    def mean_with(least: int, chance: float) -> float:
        return _bisect(
            lambda mean: _log_survival(least, mean) - math.log(chance), least / 50, least * 4
        )

    return mean_with(count, TAIL) if count else 0.0, mean_with(count + 1, 1 - TAIL)


def uncertainty(colonies: int, reproducibility: float) -> float:
    """ISO/TS 19036's expanded uncertainty, in log10."""
    return 2 * math.sqrt(reproducibility**2 + LOG10_POISSON_VARIANCE / colonies)


def maximum_likelihood(
    colonies: int, amount: float, censored: Sequence[tuple[int, float]]
) -> tuple[float, float, float]:
    """The concentration and its profile interval, given some plates that hold at least a number."""

    def log_likelihood(rate: float) -> float:
        return (
            colonies * math.log(rate)
            - rate * amount
            + sum(_log_survival(n, rate * size) for n, size in censored)
        )

    def falling(rate: float) -> float:
        def edge(n: int, mean: float) -> float:
            return n * math.exp(
                n * math.log(mean) - mean - math.lgamma(n + 1) - _log_survival(n, mean)
            )

        return rate * amount - colonies - sum(edge(n, rate * size) for n, size in censored)

    most = (colonies + sum(n for n, _ in censored) + 1) / amount
    best = _bisect(falling, most * 1e-20, most)
    floor = log_likelihood(best) - LIKELIHOOD_DROP
    low = _bisect(lambda rate: log_likelihood(rate) - floor, best / 1000, best)
    return (
        best,
        low,
        _bisect(lambda rate: floor - log_likelihood(rate), best, best * 10 + 10 / amount),
    )


def g_test(counts: Sequence[int], amounts: Sequence[float]) -> float:
    """The chance that plates of one suspension would differ this much or more, by the G-test."""
    rate = sum(counts) / sum(amounts)
    half_g = sum(
        n * math.log(n / (rate * size)) for n, size in zip(counts, amounts, strict=True) if n
    )
    if half_g <= 0:
        return 1.0
    # Chi-squared's tail. An odd number of degrees starts from the normal's, an even from nothing.
    degrees = len(counts) - 1
    shapes = [degrees % 2 / 2 + step for step in range(degrees // 2)]
    terms = (
        math.exp(shape * math.log(half_g) - half_g - math.lgamma(shape + 1)) for shape in shapes
    )
    return sum(terms) + degrees % 2 * math.erfc(math.sqrt(half_g))
