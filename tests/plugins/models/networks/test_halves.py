import jax
import numpy as np
import pytest

from prequent import Windows
from prequent_models.networks import descent, network, recurrent
from prequent_models.networks.lstm import Lstm

pytestmark = pytest.mark.lowest


def test_halved_batches_train_as_whole_ones_and_alike_on_one_core_or_two(fit, monkeypatch):
    # 149 rows make more than one block of batches, and a last batch that is odd.
    sequence = np.random.default_rng(0).normal(size=(149, 5, 1))
    windows = Windows(sequence, np.empty((149, 1, 0)), np.empty((149, 0)))
    model = Lstm(hidden=4, batch=8, epochs=2, patience=None, optimizer="sgd")

    def trained(cores):
        state, curve = fit(model, windows, sequence[:, -1], cores=cores)
        weights = [each.ravel() for each in jax.tree.leaves(state["weights"])]
        return np.concatenate([*weights, [loss for _, loss, _ in curve]])

    whole = trained(2)
    monkeypatch.setattr(network, "_BRIEF", 0)
    monkeypatch.setattr(recurrent, "_LEAST_HALVED", 0)
    monkeypatch.setattr(jax, "default_backend", lambda: "cpu")
    monkeypatch.setattr(descent, "_optimised", None)  # so that whole batches would fail
    alone, shared = trained(1), trained(2)
    np.testing.assert_array_equal(alone, shared)
    np.testing.assert_allclose(shared, whole, atol=1e-5)
