import jax
import numpy as np
import pytest
from pydantic import ValidationError

from prequent import Windows
from prequent_models.networks.attention import Attention
from prequent_models.networks.gru import Gru
from prequent_models.networks.lstm import Lstm
from prequent_models.networks.lstm_attention_r import LstmAttentionR
from prequent_models.networks.mlp import Mlp
from prequent_models.networks.tcn import Tcn

NETWORKS = {
    "lstm": Lstm(hidden=8, learning_rate=0.01),
    "attention": Attention(hidden=8, learning_rate=0.01),
    "lstm_attention_r": LstmAttentionR(hidden=8, attention_layers=1, learning_rate=0.01),
    "gru": Gru(hidden=8, bidirectional=True, learning_rate=0.01),
    "tcn": Tcn(hidden=8, learning_rate=0.01),
    "mlp": Mlp(hidden=16, learning_rate=0.01),
}


def problem(rows, seed):
    """Targets that need the oldest step of the sequence, `ahead` and `static`."""
    random = np.random.default_rng(seed)
    shapes = (rows, 3, 2), (rows, 2, 1), (rows, 1)
    sequence, ahead, static = (random.uniform(-1.7, 1.7, shape) for shape in shapes)
    targets = np.column_stack([sequence[:, 0, 1] - ahead[:, 1, 0], np.abs(static[:, 0])])
    return Windows(sequence, ahead, static), targets


def take(windows, rows):
    return Windows(windows.sequence[rows], windows.ahead[rows], windows.static[rows])


@pytest.fixture(scope="module", params=NETWORKS)
def fitted(request, fit):
    model = NETWORKS[request.param]
    return model, fit(model, *problem(300, seed=0))[0]


def test_targets_that_need_every_kind_of_input_are_learned(fitted):
    model, state = fitted
    windows, targets = problem(100, seed=1)
    errors = np.mean((model.predict(state, windows) - targets) ** 2, axis=0)
    assert (errors < 0.05 * targets.var(axis=0)).all()


def test_a_row_is_predicted_the_same_in_any_batch(fitted):
    model, state = fitted
    windows, _ = problem(37, seed=1)
    together = model.predict(state, windows)
    alone = np.vstack([model.predict(state, take(windows, [row])) for row in range(37)])
    np.testing.assert_allclose(alone, together, atol=1e-6)
    assert together.dtype == np.float64
    assert model.predict(state, take(windows, [])).shape == (0, 2)


def test_the_state_holds_only_numpy_arrays_and_numbers(fitted):
    assert {type(leaf) for leaf in jax.tree.leaves(fitted[1])} == {np.ndarray, int, bool}


def test_one_row_with_no_columns_and_a_window_of_one_gives_its_target(fit):
    model = LstmAttentionR(hidden=4, layers=1, attention_layers=1, learning_rate=0.03)
    windows = Windows(np.empty((1, 1, 0)), np.empty((1, 1, 0)), np.empty((1, 0)))
    state, _ = fit(model, windows, np.array([[0.7]]))
    assert model.predict(state, windows)[0, 0] == pytest.approx(0.7, abs=0.01)


def test_direction_gives_the_chance_of_a_rise(fit):
    windows, _ = problem(600, seed=0)
    chances = np.where(windows.ahead[:, :, 0] > 0, 0.9, 0.3)
    rises = (np.random.default_rng(1).random(chances.shape) < chances).astype(float)
    state, _ = fit(NETWORKS["mlp"], windows, rises, predict="direction")
    predicted = NETWORKS["mlp"].predict(state, windows)
    assert ((predicted > 0) & (predicted < 1)).all()
    assert np.abs(predicted - chances).mean() < 0.12


def test_heads_that_do_not_divide_the_width_are_refused():
    with pytest.raises(ValidationError, match="multiple of `heads`"):
        LstmAttentionR(hidden=10, heads=4)
