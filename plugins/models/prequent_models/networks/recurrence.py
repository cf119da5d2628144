"""The LSTM layer, with its gradient written out.

Automatic differentiation would keep a dozen arrays a step. This keeps three, and a step is one
matrix product forwards and two backwards.
"""

from typing import NamedTuple, TypeAlias, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn

Pair: TypeAlias = tuple[jax.Array, jax.Array]
Kept = TypeVar("Kept")


class Recurrence(nn.Module):
    """One LSTM layer over `(steps, n, channels)`.

    Returns the hidden states, `(steps, n, hidden)`, and the last of them. The weights' columns are
    the input, forget, candidate and output gates, and the forget gate's bias is offset by 1.
    """

    hidden: int

    @nn.compact
    def __call__(self, inputs: jax.Array) -> Pair:
        zeros = nn.initializers.zeros
        kernel = self.param("kernel", zeros, (self.hidden + inputs.shape[2], 4 * self.hidden))
        bias = self.param("bias", zeros, (4 * self.hidden,))
        offset = np.repeat(np.array([0, 1, 0, 0], np.float32), self.hidden)
        # sigmoid(z) = (1 + tanh(z / 2)) / 2, so one tanh serves all four gates.
        halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), self.hidden)
        ones = jnp.ones((*inputs.shape[:2], 1), inputs.dtype)
        return _recur(jnp.vstack([kernel, bias + offset]) * halves, jnp.dstack([inputs, ones]))


class _Step(NamedTuple):
    """What a step leaves for the backward pass."""

    seen: jax.Array
    """The hidden state before it, beside its input."""
    cell: jax.Array
    """The cell before it."""
    gates: jax.Array
    """The tanh of each gate."""


def share(gate: jax.Array) -> jax.Array:
    return 0.5 + 0.5 * gate


def copied(step: Kept) -> Kept:
    """Have XLA copy a step out of the scanned arrays whole.

    It would otherwise fuse the slice into each use, and those reads cost more than the products.
    """
    return cast(Kept, jax.lax.optimization_barrier(step))  # type: ignore[no-untyped-call]


def _forward(matrix: jax.Array, inputs: jax.Array) -> tuple[Pair, tuple[jax.Array, _Step]]:
    def advance(carry: Pair, row: jax.Array) -> tuple[Pair, tuple[jax.Array, _Step]]:
        state, before = carry
        seen = jnp.hstack([state, row])
        gates = jnp.tanh(seen @ matrix)
        admit, keep, candidate, emit = jnp.hsplit(gates, 4)
        cell = share(keep) * before + share(admit) * candidate
        state = share(emit) * jnp.tanh(cell)
        return (state, cell), (state, _Step(seen, before, gates))

    start = jnp.zeros((inputs.shape[1], matrix.shape[1] // 4), matrix.dtype)
    (last, _), (states, steps) = jax.lax.scan(advance, (start, start), inputs)
    return (states, last), (matrix, steps)


def _backward(kept: tuple[jax.Array, _Step], gradients: Pair) -> Pair:
    matrix, steps = kept
    d_states, d_last = gradients
    from_state, from_input = jnp.split(matrix.T, [d_last.shape[1]], axis=1)

    def retreat(
        carry: tuple[Pair, jax.Array], row: tuple[_Step, jax.Array]
    ) -> tuple[tuple[Pair, jax.Array], jax.Array]:
        (d_state, d_cell), d_matrix = carry
        step, d_output = copied(row[0]), row[1]
        admit, keep, candidate, emit = jnp.hsplit(step.gates, 4)
        squashed = jnp.tanh(share(keep) * step.cell + share(admit) * candidate)
        d_state += d_output
        d_cell += d_state * share(emit) * (1 - squashed**2)
        d_gates = jnp.hstack(
            [
                d_cell * candidate * 0.5 * (1 - admit**2),
                d_cell * step.cell * 0.5 * (1 - keep**2),
                d_cell * share(admit) * (1 - candidate**2),
                d_state * squashed * 0.5 * (1 - emit**2),
            ]
        )
        passed = d_gates @ from_state, d_cell * share(keep)
        return (passed, d_matrix + step.seen.T @ d_gates), d_gates @ from_input

    start = (d_last, jnp.zeros_like(d_last)), jnp.zeros_like(matrix)
    (_, d_matrix), d_inputs = jax.lax.scan(retreat, start, (steps, d_states), reverse=True)
    return d_matrix, d_inputs


@jax.custom_vjp
def _recur(matrix: jax.Array, inputs: jax.Array) -> Pair:
    return _forward(matrix, inputs)[0]


_recur.defvjp(_forward, _backward)
