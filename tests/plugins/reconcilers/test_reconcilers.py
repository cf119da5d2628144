import tracemalloc

import numpy as np
import pytest

from prequent import Hierarchy
from prequent_reconcilers.bottom_up import BottomUp
from prequent_reconcilers.mint import MinT


def crossed(stores, items):
    parts = [f"{store}/{item}" for store in range(stores) for item in range(items)]
    totals = {"*/*": parts}
    totals |= {f"{n}/*": parts[n * items : (n + 1) * items] for n in range(stores)}
    totals |= {f"*/{n}": parts[n::items] for n in range(items)}
    return Hierarchy.of([*parts, *totals], totals)


def errors_of(hierarchy, times):
    random = np.random.default_rng(0)
    parts = random.normal(size=(hierarchy.parts, times)) + random.normal(size=times)
    return (hierarchy.summed(parts) + random.normal(size=(len(hierarchy.names), times))).T


def revised(hierarchy, errors, forecasts, fitted_on=None):
    state = MinT().fit(fitted_on or hierarchy, lambda: errors)
    return MinT().reviser(state, hierarchy)(forecasts)


def dense_mint(sums, errors, forecasts):
    """Wickramasuriya et al.'s formula, with Schäfer and Strimmer's shrinkage, written out."""
    n, covariance = len(errors), np.cov(errors.T)
    units = (errors - errors.mean(axis=0)) / errors.std(axis=0, ddof=1)
    products = units[:, :, None] * units[:, None, :]
    variance = n / (n - 1) ** 3 * ((products - products.mean(axis=0)) ** 2).sum(axis=0)
    off = ~np.eye(len(covariance), dtype=bool)
    shrinkage = variance[off].sum() / (np.corrcoef(errors.T)[off] ** 2).sum()
    weights = sums.T @ np.linalg.inv(np.where(off, 1 - shrinkage, 1) * covariance)
    return np.linalg.solve(weights @ sums, weights @ forecasts)


@pytest.mark.parametrize("times", [10, 200])
def test_mint_agrees_with_the_dense_formula(times):
    hierarchy = crossed(3, 4)
    errors, forecasts = errors_of(hierarchy, times), np.random.default_rng(1).normal(size=(20, 5))
    expected = dense_mint(hierarchy.summed(np.eye(12)), errors, forecasts)
    np.testing.assert_allclose(revised(hierarchy, errors, forecasts), expected, atol=1e-9)


@pytest.mark.parametrize(
    "errors",
    [
        errors_of(crossed(3, 4), 30),
        np.empty((0, 20)),
        np.zeros((30, 20)),
        np.full((30, 20), np.nan),
        crossed(3, 4).summed(np.random.default_rng(0).normal(size=(12, 30))).T,
    ],
    ids=["usual", "none", "zero", "missing", "coherent"],
)
def test_forecasts_that_add_up_are_left_alone_whatever_the_errors(errors):
    hierarchy, parts = crossed(3, 4), np.random.default_rng(1).normal(size=(12, 2))
    np.testing.assert_allclose(revised(hierarchy, errors, hierarchy.summed(parts)), parts)


def test_the_series_that_missed_least_moves_least():
    hierarchy = Hierarchy.of(["a", "b", "*"], {"*": ["a", "b"]})
    errors = np.random.default_rng(0).normal(size=(500, 3)) * [0.01, 1, 0.01]
    found = revised(hierarchy, errors, np.array([[1.0], [1], [5]]))
    np.testing.assert_allclose(found[:, 0], [1, 4], atol=0.02)


@pytest.mark.parametrize("errors_so_far", [0, 10])
def test_totals_that_have_yet_to_catch_up_with_a_new_part_pull_nothing_down(errors_so_far):
    hierarchy = Hierarchy.of(["a", "b", "new", "*"], {"*": ["a", "b", "new"]})
    errors = errors_of(hierarchy, 50)
    errors[errors_so_far:, 2] = np.nan
    found = revised(hierarchy, errors, np.array([[10.0], [20], [50], [45]]))
    np.testing.assert_allclose(found[:, 0], [10, 20, 50])


def test_a_part_that_is_new_since_the_fit_keeps_its_forecast_and_the_others_are_revised():
    before, now = crossed(2, 2), crossed(2, 3)
    forecasts = now.summed(np.ones((6, 1)))
    forecasts[6:9] *= 2
    found = revised(now, errors_of(before, 50), forecasts, before)
    np.testing.assert_allclose(found[[2, 5]], 1, atol=1e-3)
    assert found.sum() > 6.1


def test_thirty_thousand_series_need_no_square_matrix():
    hierarchy = crossed(10, 3000)
    errors, forecasts = errors_of(hierarchy, 50), np.ones((len(hierarchy.names), 1))
    tracemalloc.start()
    found = revised(hierarchy, errors, forecasts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(found).all()
    assert peak < 20 * errors.nbytes


def test_bottom_up_keeps_the_parts():
    forecasts = np.arange(20.0)[:, None]
    assert BottomUp().reviser(None, crossed(3, 4))(forecasts)[:, 0].tolist() == list(range(12))
