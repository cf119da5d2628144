"""The GRU layer, with its gradient written out as the LSTM's is in `recurrence`."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn

from prequent_models.networks.recurrence import Pair, copied, share


class Gated(nn.Module):
    """One GRU layer over `(steps, n, channels)`, in PyTorch's form: reset after the product.

    Returns the hidden states, `(steps, n, hidden)`, and the last of them. The weights' columns are
    the reset gate, the update gate and the candidate. The bias has a fourth part, for the
    candidate's input side, which is never reset.
    """

    hidden: int

    @nn.compact
    def __call__(self, inputs: jax.Array) -> Pair:
        zeros, hidden = nn.initializers.zeros, self.hidden
        kernel = self.param("kernel", zeros, (hidden + inputs.shape[2], 3 * hidden))
        bias, outer = jnp.split(self.param("bias", zeros, (4 * hidden,)), [3 * hidden])
        # sigmoid(z) = (1 + tanh(z / 2)) / 2.
        gates, candidate = jnp.split(jnp.vstack([kernel, bias]), [2 * hidden], axis=1)
        matrix = jnp.hstack([gates / 2, candidate.at[hidden:-1].set(0)])
        ones = jnp.ones((*inputs.shape[:2], 1), inputs.dtype)
        return _recur(matrix, candidate[hidden:].at[-1].set(outer), jnp.dstack([inputs, ones]))


class _Step(NamedTuple):
    """What a step leaves for the backward pass."""

    seen: jax.Array
    """The hidden state before it, beside its input."""
    gates: jax.Array
    """The tanh of each gate."""
    recalled: jax.Array
    """What the state offers the candidate, before the reset."""
    candidate: jax.Array


def _forward(
    matrix: jax.Array, direct: jax.Array, inputs: jax.Array
) -> tuple[Pair, tuple[jax.Array, jax.Array, _Step]]:
    hidden = direct.shape[1]

    def advance(state: jax.Array, row: jax.Array) -> tuple[jax.Array, tuple[jax.Array, _Step]]:
        seen = jnp.hstack([state, row])
        gates, recalled = jnp.tanh(seen @ matrix[:, :-hidden]), seen @ matrix[:, -hidden:]
        reset, keep = jnp.hsplit(gates, 2)
        candidate = jnp.tanh(row @ direct + share(reset) * recalled)
        state = candidate + share(keep) * (state - candidate)
        return state, (state, _Step(seen, gates, recalled, candidate))

    start = jnp.zeros((inputs.shape[1], hidden), matrix.dtype)
    last, each = jax.lax.scan(advance, start, inputs)
    states, steps = each
    return (states, last), (matrix, direct, steps)


def _backward(
    kept: tuple[jax.Array, jax.Array, _Step], gradients: Pair
) -> tuple[jax.Array, jax.Array, jax.Array]:
    matrix, direct, steps = kept
    d_states, d_last = gradients
    hidden = direct.shape[1]
    from_state, from_input = jnp.split(matrix.T, [hidden], axis=1)

    def retreat(
        carry: tuple[jax.Array, Pair], row: tuple[_Step, jax.Array]
    ) -> tuple[tuple[jax.Array, Pair], jax.Array]:
        d_state, (d_matrix, d_direct) = carry
        step, d_output = copied(row[0]), row[1]
        reset, keep = jnp.hsplit(step.gates, 2)
        before, read = jnp.split(step.seen, [hidden], axis=1)
        d_state += d_output
        d_candidate = d_state * (1 - share(keep)) * (1 - step.candidate**2)
        d_sums = jnp.hstack(
            [
                d_candidate * step.recalled * 0.5 * (1 - reset**2),
                d_state * (before - step.candidate) * 0.5 * (1 - keep**2),
                d_candidate * share(reset),
            ]
        )
        totals = d_matrix + step.seen.T @ d_sums, d_direct + read.T @ d_candidate
        passed = d_state * share(keep) + d_sums @ from_state
        return (passed, totals), d_sums @ from_input + d_candidate @ direct.T

    start = d_last, (jnp.zeros_like(matrix), jnp.zeros_like(direct))
    (_, totals), d_inputs = jax.lax.scan(retreat, start, (steps, d_states), reverse=True)
    return *totals, d_inputs


@jax.custom_vjp
def _recur(matrix: jax.Array, direct: jax.Array, inputs: jax.Array) -> Pair:
    return _forward(matrix, direct, inputs)[0]


_recur.defvjp(_forward, _backward)
