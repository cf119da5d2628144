import numpy as np
import pytest
from scipy.linalg import hankel

from prequent import InputError, Task
from prequent_decomposers.ssa import Ssa
from synthetic import random_walk


def split(window, **options):
    return Ssa(**options).decompose(window[None], len(window))[0].T


def textbook(window, lags):
    """Each term of the trajectory matrix's SVD, averaged along its antidiagonals."""
    left, values, right = np.linalg.svd(hankel(window[:lags], window[lags - 1 :]))
    terms = [np.outer(left[:, i], values[i] * right[i])[::-1] for i in range(len(values))]
    offsets = range(1 - lags, len(window) - lags + 1)
    return np.array([[term.diagonal(offset).mean() for offset in offsets] for term in terms])


@pytest.mark.lowest
@pytest.mark.parametrize(("length", "lags"), [(256, 24), (61, 30), (20, 6)])
def test_the_components_equal_a_plain_svds_on_a_series_far_from_zero(length, lags):
    # There, the first term is the means of the rows and columns, which is our trend at any level.
    window = 1e7 + random_walk(length)
    terms = textbook(window, lags)
    expected = [*terms[:5], terms[5:].sum(axis=0)]
    np.testing.assert_allclose(split(window, lags=lags), expected, rtol=0, atol=1e-4)


def test_a_line_is_the_trend_and_each_cycle_is_two_modes_the_stronger_first():
    steps = np.arange(119)  # 96 stretches of 24: whole cycles both ways
    line, strong, weak = 5 - steps / 3, 3 * np.sin(steps * np.pi / 3), np.cos(steps * np.pi / 6)
    trend, *modes, residual = split(line + strong + weak, lags=24)
    found = [trend, modes[0] + modes[1], modes[2] + modes[3], residual]
    np.testing.assert_allclose(found, [line, strong, weak, 0 * steps], atol=1e-9)


def test_modes_that_the_lags_cannot_hold_are_zero():
    parts = split(random_walk(40), lags=3)
    assert parts[2].any()
    np.testing.assert_allclose(parts[3:], 0, atol=1e-12)


@pytest.mark.parametrize(
    ("length", "periods", "lags"),
    [(5000, (), 24), (5000, (7,), 28), (5000, (48,), 48), (5000, (288,), 24), (150, (7,), 14)],
)
def test_the_lags_are_whole_seasons_where_a_third_of_the_span_holds_one(length, periods, lags):
    assert Ssa().prepare(Task(horizon=1, length=length, periods=periods)).lags == lags


def test_many_lags_lengthen_the_default_span_and_a_given_span_must_hold_them_twice():
    task = Task(horizon=1, length=5000)
    assert Ssa(lags=200).prepare(task).span == 600
    with pytest.raises(InputError, match=r"too short for 200 lags. Raise span to at least 400"):
        Ssa(lags=200, span=256).prepare(task)
