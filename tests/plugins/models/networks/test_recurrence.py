import jax
import jax.numpy as jnp
import numpy as np

from prequent_models.networks.recurrence import Recurrence


def textbook(weights, inputs):
    def step(carry, row):
        state, cell = carry
        gates = jnp.hstack([state, row]) @ weights["kernel"] + weights["bias"]
        admit, keep, candidate, emit = jnp.hsplit(gates, 4)
        cell = jax.nn.sigmoid(keep + 1) * cell + jax.nn.sigmoid(admit) * jnp.tanh(candidate)
        state = jax.nn.sigmoid(emit) * jnp.tanh(cell)
        return (state, cell), state

    start = jnp.zeros((inputs.shape[1], len(weights["bias"]) // 4))
    (last, _), states = jax.lax.scan(step, (start, start), inputs)
    return states, last


def test_states_and_gradients_equal_the_textbook_equations_under_autodiff():
    random = np.random.default_rng(0)
    shapes = (6, 16), (16,), (5, 3, 2), (5, 3, 4), (3, 4)
    kernel, bias, inputs, *cotangents = (random.normal(size=s).astype("f") for s in shapes)

    def results(layer):
        def both_ways(weights, inputs):
            outputs, pull_back = jax.vjp(layer, weights, inputs)
            return outputs, pull_back(tuple(cotangents))

        compiled = jax.jit(both_ways, compiler_options={"xla_backend_optimization_level": 0})
        return jax.tree.leaves(compiled({"kernel": kernel, "bias": bias}, inputs))

    ours = results(lambda weights, inputs: Recurrence(4).apply({"params": weights}, inputs))
    for actual, expected in zip(ours, results(textbook), strict=True):
        np.testing.assert_allclose(actual, expected, atol=2e-5)
