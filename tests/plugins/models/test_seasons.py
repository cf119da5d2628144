import numpy as np
import pytest
from statsmodels.tsa.seasonal import seasonal_decompose

from prequent_models.seasons import longer_cycle, profile


@pytest.mark.parametrize("period", [7, 12])
@pytest.mark.parametrize("kind", ["add", "mul"])
def test_indices_equal_statsmodels(waves, period, kind):
    expected = seasonal_decompose(waves, kind, period=period).seasonal[:period]
    np.testing.assert_allclose(profile(waves, period, kind == "mul"), expected, atol=1e-10)


@pytest.mark.parametrize("period", [5, 12, 100])
def test_a_cycle_is_found_under_noise(period):
    noise = np.random.default_rng(0).normal(0, 0.1, 1500)
    found = longer_cycle([np.sin(2 * np.pi * np.arange(1500) / period) + noise], 1)
    assert found == pytest.approx(period, rel=0.05)


@pytest.mark.parametrize("period", [1, 7])
def test_random_walks_have_no_cycle(period):
    walks = np.random.default_rng(0).normal(size=(30, 500)).cumsum(axis=1)
    assert not any(longer_cycle([walk], period) for walk in walks)
