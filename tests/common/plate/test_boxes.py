import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platecount_common.plate import boxes


@given(st.integers(0, 1000), st.integers(0, 30), st.integers(0, 30))
def test_the_sweep_finds_the_same_pairs_as_trying_all(seed, many, others):
    generator = np.random.default_rng(seed)
    first, second = (
        generator.uniform(1, 40, (n, 2, 2)).cumsum(axis=1).reshape(n, 4) for n in (many, others)
    )
    expected = {}
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            common = (np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0).prod()
            if common:
                expected[i, j] = common / ((a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - common)
    found = {(i, j): iou for i, j, iou in zip(*boxes.overlaps(first, second), strict=True)}
    assert found == pytest.approx(expected)


def test_a_true_box_is_matched_once():
    found = np.array([[0, 0, 10, 10], [1, 0, 11, 10], [50, 50, 60, 60]])
    assert boxes.match(found, np.array([[1, 0, 11, 10]]), 0.5).tolist() == [0, -1, -1]
