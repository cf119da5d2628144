import numpy as np
import pytest

from prequent_models.seasons import longer_cycle


@pytest.mark.parametrize("period", [5, 12, 100])
def test_a_cycle_is_found_under_noise(period):
    noise = np.random.default_rng(0).normal(0, 0.1, 1500)
    found = longer_cycle([np.sin(2 * np.pi * np.arange(1500) / period) + noise], 1)
    assert found == pytest.approx(period, rel=0.05)


@pytest.mark.parametrize("period", [1, 7])
def test_random_walks_have_no_cycle(period):
    walks = np.random.default_rng(0).normal(size=(30, 500)).cumsum(axis=1)
    assert not any(longer_cycle([walk], period) for walk in walks)
