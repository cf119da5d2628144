"""The layers against their published equations, written out in NumPy."""

import jax
import numpy as np
import pytest
from scipy.special import expit

from prequent import Windows
from prequent_models.networks.dlinear import Dlinear
from prequent_models.networks.gated import Gated
from prequent_models.networks.gru import Gru
from prequent_models.networks.lstm import Lstm
from prequent_models.networks.lstm_attention_r import LstmAttentionR
from prequent_models.networks.tcn import Convolutions
from prequent_models.networks.weights import lay_out, unpack


def quickly(function, *arguments):
    return jax.jit(function, compiler_options={"xla_backend_optimization_level": 0})(*arguments)


def drawn(module, *shapes):
    """Random weights, biases included, and a random array of each shape."""
    random = np.random.default_rng(0)
    layout = lay_out(module, tuple(shape[1:] for shape in shapes))
    vector = random.normal(0, 0.5, sum(np.prod(shape) for _, shape in layout)).astype("f")
    weights = unpack(layout, vector) if layout else {}
    return weights, *(random.normal(size=shape).astype("f") for shape in shapes)


def applied(module, weights, *inputs):
    return quickly(module.apply, {"params": weights}, *inputs)


def gru(weights, inputs):
    """The states over `(steps, n, channels)`, by the equations of `torch.nn.GRU`."""
    hidden = len(weights["bias"]) // 4
    w_hr, w_hz, w_hn = np.hsplit(weights["kernel"][:hidden], 3)
    w_ir, w_iz, w_in = np.hsplit(weights["kernel"][hidden:], 3)
    b_r, b_z, b_hn, b_in = np.split(weights["bias"], 4)
    states = [np.zeros((inputs.shape[1], hidden))]
    for x in inputs:
        h = states[-1]
        r, z = expit(x @ w_ir + h @ w_hr + b_r), expit(x @ w_iz + h @ w_hz + b_z)
        states.append((1 - z) * np.tanh(x @ w_in + b_in + r * (h @ w_hn + b_hn)) + z * h)
    return np.array(states[1:])


def lstm(weights, inputs):
    state = cell = np.zeros((inputs.shape[1], len(weights["bias"]) // 4))
    states = []
    for x in inputs:
        i, f, g, o = np.hsplit(np.hstack([state, x]) @ weights["kernel"] + weights["bias"], 4)
        cell = expit(f + 1) * cell + expit(i) * np.tanh(g)
        states.append(state := expit(o) * np.tanh(cell))
    return np.array(states)


def test_a_grus_states_follow_the_equations_and_its_gradients_their_finite_differences():
    weights, inputs = drawn(Gated(4), (5, 3, 2))
    random = np.random.default_rng(1)
    pulls = tuple(random.normal(size=shape).astype("f") for shape in [(5, 3, 4), (3, 4)])

    def both_ways(weights, inputs):
        outputs, pull_back = jax.vjp(Gated(4).apply, {"params": weights}, inputs)
        return outputs[0], pull_back(pulls)

    def loss(bias, kernel, inputs):
        states = gru({"bias": bias, "kernel": kernel}, inputs)
        return (states * pulls[0]).sum() + (states[-1] * pulls[1]).sum()

    states, gradients = quickly(both_ways, weights, inputs)
    np.testing.assert_allclose(states, gru(weights, inputs), atol=1e-5)
    point = [each.astype(float) for each in (weights["bias"], weights["kernel"], inputs)]
    start = loss(*point)
    for array, gradient in zip(point, jax.tree.leaves(gradients), strict=True):
        slopes = np.empty(array.shape)
        for index in np.ndindex(array.shape):
            array[index] += 1e-7
            slopes[index] = (loss(*point) - start) / 1e-7
            array[index] -= 1e-7
        np.testing.assert_allclose(gradient, slopes, atol=1e-4)


@pytest.mark.parametrize(
    ("model", "name", "layer"), [(Gru, "Gated", gru), (Lstm, "Recurrence", lstm)]
)
def test_bidirectional_layers_stack_both_readings_and_end_at_both_ends(model, name, layer):
    encoder = model(hidden=3, layers=2, bidirectional=True).encoder()
    weights, sequence, extras = drawn(encoder, (2, 5, 2), (2, 1))
    states = sequence.swapaxes(0, 1)
    for first in (0, 2):
        forwards = layer(weights[f"{name}_{first}"], states)
        backwards = layer(weights[f"{name}_{first + 1}"], states[::-1])[::-1]
        states = np.dstack([forwards, backwards])
    summary = applied(encoder, weights, sequence, extras)[:, :6]
    np.testing.assert_allclose(summary, np.hstack([forwards[-1], backwards[0]]), atol=1e-5)


def test_attention_over_a_bidirectional_lstm_is_given_the_sum_of_both_readings():
    encoder = LstmAttentionR(hidden=4, layers=1, attention_layers=1, bidirectional=True).encoder()
    weights, sequence, extras = drawn(encoder, (2, 5, 2), (2, 1))
    # With nothing coming out of attention, its residual connection passes the last step on.
    weights["SelfAttention_0"] = jax.tree.map(np.zeros_like, weights["SelfAttention_0"])
    steps = sequence.swapaxes(0, 1)
    expected = (
        linear(weights["Dense_0"], steps[-1])
        + lstm(weights["Recurrence_0"], steps)[-1]
        + lstm(weights["Recurrence_1"], steps[::-1])[0]
    )
    summary = applied(encoder, weights, sequence, extras)[:, :4]
    np.testing.assert_allclose(summary, expected, atol=1e-5)


def linear(weights, inputs):
    return inputs @ weights["kernel"] + weights["bias"]


def convolved(weights, states, kernel, dilation):
    """A dilated causal convolution at every step, and its ReLU."""
    sums = np.tile(weights["bias"].astype(float), (*states.shape[:2], 1))
    for back, taps in enumerate(np.split(weights["kernel"], kernel)[::-1]):
        for step in range(back * dilation, states.shape[1]):
            sums[:, step] += states[:, step - back * dilation] @ taps
    return np.maximum(sums, 0)


# Blocks with a kernel of 3 reach 5, 13 and 29 steps; with a kernel of 2, they reach 3, 7 and 15.
@pytest.mark.parametrize(
    ("window", "kernel", "blocks"), [(1, 3, 1), (13, 3, 2), (14, 3, 3), (10, 2, 3)]
)
def test_a_tcn_equals_dilated_convolutions_that_just_cover_the_window(window, kernel, blocks):
    module = Convolutions(4, kernel)
    weights, sequence = drawn(module, (3, window, 2))
    layers = (weights[f"Dense_{index}"] for index in range(len(weights)))
    states = sequence
    for block in range(blocks):
        inner = convolved(next(layers), states, kernel, 2**block)
        inner = convolved(next(layers), inner, kernel, 2**block)
        states = inner + (states if block else linear(next(layers), states))
    assert next(layers, None) is None
    np.testing.assert_allclose(applied(module, weights, sequence), states[:, -1], atol=1e-4)


@pytest.mark.parametrize(
    ("kernel", "trend"),
    [(3, [2, 5, 7, 7]), (2, [3, 7.5, 7.5, 6]), (9, np.array([27, 33, 39, 45]) / 9)],
)
def test_dlinear_splits_off_a_centred_average_that_repeats_the_windows_ends(kernel, trend):
    values = np.array([0, 6, 9, 6], "f")
    parts = applied(Dlinear(kernel=kernel).encoder(), {}, values.reshape(1, 4, 1), None)
    np.testing.assert_allclose(parts[0], [*trend, *(values - trend)], atol=1e-5)


def test_dlinear_converges_on_the_least_squares_fit(fit):
    random = np.random.default_rng(0)
    windows = Windows(*(random.normal(size=s) for s in [(300, 6, 2), (300, 2, 1), (300, 1)]))
    inputs = np.column_stack([windows.flat, np.ones(300)])
    targets = inputs @ random.normal(0, 0.3, (16, 2)) + random.normal(0, 0.5, (300, 2))
    model = Dlinear(kernel=3, patience=None)
    expected = inputs @ np.linalg.lstsq(inputs, targets, rcond=None)[0]
    state, _ = fit(model, windows, targets)
    np.testing.assert_allclose(model.predict(state, windows), expected, atol=0.02)
