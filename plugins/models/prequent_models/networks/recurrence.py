"""The LSTM layer."""

import jax
import jax.numpy as jnp
from flax import linen as nn


class Recurrence(nn.Module):
    """One LSTM layer: `(steps, n, channels)` to its hidden states, `(steps, n, hidden)`."""

    hidden: int

    @nn.compact
    def __call__(self, inputs: jax.Array) -> jax.Array:
        zeros = nn.initializers.zeros
        kernel = self.param("kernel", zeros, (self.hidden + inputs.shape[2], 4 * self.hidden))
        bias = self.param("bias", zeros, (4 * self.hidden,))

        def step(
            carry: tuple[jax.Array, jax.Array], row: jax.Array
        ) -> tuple[tuple[jax.Array, jax.Array], jax.Array]:
            state, cell = carry
            i, f, g, o = jnp.split(jnp.concatenate([state, row], 1) @ kernel + bias, 4, 1)
            cell = nn.sigmoid(f + 1) * cell + nn.sigmoid(i) * jnp.tanh(g)
            state = nn.sigmoid(o) * jnp.tanh(cell)
            return (state, cell), state

        start = jnp.zeros((inputs.shape[1], self.hidden), inputs.dtype)
        return jax.lax.scan(step, (start, start), inputs)[1]
