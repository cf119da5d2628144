from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest

from prequent import CancelledError, PluginError, Windows
from prequent_models.networks.mlp import Mlp

pytestmark = pytest.mark.lowest


def rows_of(values):
    count = len(values)
    return Windows(values.reshape(count, 1, -1), np.empty((count, 1, 0)), np.empty((count, 0)))


def small(**options):
    return Mlp(hidden=16, layers=1, **options)


@pytest.fixture
def noise():
    random = np.random.default_rng(0)
    return rows_of(random.normal(size=(200, 4))), random.normal(size=(200, 1))


def test_noise_stops_early_and_then_cools_down_on_all_rows(fit, noise):
    _, curve = fit(small(epochs=100, patience=3), *noise)
    held_out = [point[2] for point in curve if point[2] is not None]
    assert [point[0] for point in curve] == list(range(1, len(curve) + 1))
    assert len(held_out) == np.argmin(held_out) + 1 + 3
    assert len(held_out) < len(curve) < 50


def test_without_patience_every_epoch_runs_and_no_row_is_held_out(fit, noise):
    _, curve = fit(small(epochs=10, patience=None), *noise)
    assert [(point[0], point[2]) for point in curve] == [(epoch, None) for epoch in range(1, 11)]


def test_a_pattern_found_only_in_held_out_rows_is_still_learned(fit):
    values = np.zeros((200, 4))
    values[:, 0] = np.sin(np.arange(200))
    values[28:32, 1] = 1  # The first held-out stretch.
    targets = values[:, :1] + values[:, 1:2]
    model = small(epochs=60, learning_rate=0.03, patience=60)
    state, curve = fit(model, rows_of(values), targets)
    assert min(point[2] for point in curve if point[2] is not None) > 0.05
    np.testing.assert_allclose(model.predict(state, rows_of(values)), targets, atol=0.1)


def test_the_reported_loss_is_the_mean_over_real_rows(fit):
    random = np.random.default_rng(0)
    targets = random.normal(size=(531, 1))
    model = small(epochs=1, learning_rate=1e-12)
    _, curve = fit(model, rows_of(random.normal(size=(531, 4))), targets)
    assert curve[0][1] == pytest.approx(np.mean(targets**2), rel=1e-5)


def test_the_seed_alone_decides_the_result_even_across_threads(fit, noise):
    model = small(epochs=5)

    def forecasts(seed):
        return model.predict(fit(model, *noise, seed=seed)[0], noise[0])

    with ThreadPoolExecutor(3) as threads:
        first, again, other = threads.map(forecasts, [1, 1, 2])
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_another_row_count_seed_or_rate_compiles_nothing(fit, noise, caplog):
    small().predict(fit(small(epochs=2), *noise)[0], noise[0])
    fewer = rows_of(noise[0].sequence[:77])
    with jax.log_compiles():
        state, _ = fit(small(epochs=3, learning_rate=0.1), fewer, noise[1][:77], seed=5)
        small().predict(state, fewer)
    assert "Compiling" not in caplog.text


def test_sgd_on_the_absolute_error_finds_the_median(fit):
    targets = np.tile([1.0, 1.0, 1.0, 9.0], 16)[:, None]
    model, windows = small(optimizer="sgd", loss="mae", patience=None), rows_of(np.zeros((64, 4)))
    state, _ = fit(model, windows, targets)
    np.testing.assert_allclose(model.predict(state, windows), 1, atol=0.05)


def test_a_rate_that_diverges_raises_and_names_the_option(fit, noise):
    with pytest.raises(PluginError, match=r"diverged.*`learning_rate` below 100"):
        fit(small(learning_rate=100), *noise)


def test_a_cancelled_run_stops_the_fit(fit, noise):
    def cancel():
        raise CancelledError("cancelled")

    with pytest.raises(CancelledError):
        fit(small(), *noise, checkpoint=cancel)
