import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import ValidationError
from statsmodels.tsa.seasonal import STL

from prequent import InputError, Task
from prequent_decomposers.stl import Stl

pytestmark = pytest.mark.lowest


def seasonal_walk(length, period):
    rng = np.random.default_rng(length)
    cycle = 3 * np.sin(2 * np.pi * np.arange(length) / period + 1)
    return 20 + cycle + 0.3 * rng.normal(size=length).cumsum() + rng.standard_t(3, size=length)


def assert_equals_statsmodels(window, keep, **options):
    parts = Stl(**options).decompose(window[None], keep)[0]
    rounds = {name: options.pop(name, None) for name in ("inner_iter", "outer_iter")}
    fit = STL(window.copy(), **options).fit(**rounds)
    expected = np.column_stack([fit.trend, fit.seasonal, fit.resid])[-keep:]
    np.testing.assert_allclose(parts, expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize(
    ("period", "length", "keep"),
    [
        (2, 41, 41),
        (4, 600, 3),
        (3, 64, 1),
        (7, 53, 10),
        (12, 129, 60),
        (48, 336, 48),
        (24, 1100, 1100),
    ],
)
def test_any_period_and_span_equal_statsmodels(period, length, keep, robust):
    assert_equals_statsmodels(seasonal_walk(length, period), keep, period=period, robust=robust)


@pytest.mark.parametrize(("period", "length"), [(2, 4), (2, 5), (7, 14), (12, 25), (12, 35)])
def test_a_span_of_barely_two_periods_equals_statsmodels(period, length):
    assert_equals_statsmodels(seasonal_walk(length, period), length, period=period)


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"seasonal": 13},
        {"seasonal": 999, "seasonal_deg": 0},
        {"trend": 15, "trend_deg": 0},
        {"trend": 2501, "low_pass": 151},
        {"inner_iter": 1},
    ],
    ids=str,
)
def test_options_mean_what_they_do_in_statsmodels(options, robust):
    assert_equals_statsmodels(seasonal_walk(140, 12), 30, period=12, robust=robust, **options)


def test_a_stretch_of_outliers_that_leaves_fits_no_weight_equals_statsmodels():
    window = seasonal_walk(200, 4)
    for stretch in window[:32], window[90:125], window[-32:]:
        stretch += np.random.default_rng(1).choice([-300, 300], len(stretch))
    assert_equals_statsmodels(window, 200, period=4, robust=True, outer_iter=3)


@pytest.mark.parametrize("robust", [False, True])
def test_river_windows_equal_statsmodels(data_dir, robust):
    table = pd.read_csv(data_dir / "oxygen" / "peconic_river_2019_2020_30min.csv")
    for window in sliding_window_view(table["do_mgl"].dropna().to_numpy(), 336)[::7000]:
        assert_equals_statsmodels(window, 48, period=48, robust=robust)


@pytest.mark.parametrize(("length", "keep"), [(35_000, 35_000), (6_000, 12)])
def test_a_long_window_equals_statsmodels_in_little_memory(length, keep):
    tracemalloc.start()
    try:
        assert_equals_statsmodels(seasonal_walk(length, 12), keep, period=12)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 50e6


def test_a_spike_goes_to_the_residual_when_robust():
    window = np.sin(np.arange(120) * np.pi / 6) + np.random.default_rng(0).normal(0, 0.05, 120)
    window[60] += 10
    plain = Stl(period=12, seasonal=13).decompose(window[None], 120)
    robust = Stl(period=12, seasonal=13, robust=True).decompose(window[None], 120)
    assert robust[0, 60, 2] == pytest.approx(10, abs=0.2)
    assert plain[0, 60, 2] < 9


@pytest.mark.parametrize(("length", "span"), [(10_000, 168), (300, 100), (60, 48)])
def test_the_period_is_the_season_and_the_span_shrinks_with_the_data(length, span):
    prepared = Stl().prepare(Task(horizon=4, length=length, periods=(24, 168)))
    assert (prepared.period, prepared.span) == (24, span)


@pytest.mark.parametrize(
    ("options", "key", "message"),
    [
        ({}, "period", "no known season"),
        ({"period": 60}, "period", "needs 124 training steps .* are 100.* at most 48"),
        ({"period": 12, "span": 20}, "period", "12 .* 20.* at least 24"),
        ({"period": 12, "trend": 11}, "trend", "at least 13"),
        ({"period": 13, "low_pass": 13}, "low_pass", "at least 15"),
    ],
)
def test_options_that_do_not_fit_are_refused_with_the_remedy(options, key, message):
    with pytest.raises(InputError, match=message) as caught:
        Stl(**options).prepare(Task(horizon=4, length=100))
    assert caught.value.key == (key,)


@pytest.mark.parametrize(("length", "span"), [(250, 96), (164, 80), (60, 48)])
def test_a_robust_span_keeps_four_periods_while_half_the_rows_remain(length, span):
    assert Stl(period=24, robust=True).prepare(Task(horizon=4, length=length)).span == span


def test_a_window_under_two_periods_is_refused():
    with pytest.raises(InputError, match=r"needs 24 steps .* 23"):
        Stl(period=12).decompose(np.ones((1, 23)), 1)


@pytest.mark.parametrize("options", [{"period": 1}, {"seasonal": 8}, {"trend_deg": 2}, {"span": 0}])
def test_an_option_out_of_bounds_is_refused_by_name(options):
    with pytest.raises(ValidationError, match=next(iter(options))):
        Stl(**options)
