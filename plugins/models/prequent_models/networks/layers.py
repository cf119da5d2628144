"""The layers that more than one network uses."""

import math

import jax
import jax.numpy as jnp
from flax import linen as nn

_LEAST = 1e-6
"""Keeps the logarithm of a point finite."""


class Predictor(nn.Module):
    """An encoder and a linear output layer."""

    encoder: nn.Module
    outputs: int
    depth: int = 1
    """Numbers for each output: its point, then any quantiles' distances from that."""
    positive: bool = False
    """Whether points are kept above 0. They then start at 1, which is their series' mean."""

    @nn.compact
    def __call__(self, sequence: jax.Array, ahead: jax.Array, static: jax.Array) -> jax.Array:
        extras = side_by_side(ahead, static)
        features = side_by_side(self.encoder(sequence, extras), extras)
        outputs = dense(self.outputs * self.depth, "output")(features)
        if not self.positive:
            return outputs
        # Unlike an exponential, softplus does not blow up on an unusually large input.
        points = nn.softplus(outputs + math.log(math.e - 1)) + _LEAST
        return jnp.where(jnp.arange(outputs.shape[1]) % self.depth == 0, points, outputs)


def dense(features: int, name: str | None = None) -> nn.Dense:
    """A dense layer. `weights.draw` sets its weights, so Flax need not trace an initialiser."""
    return nn.Dense(features, kernel_init=nn.initializers.zeros, name=name)


def side_by_side(*parts: jax.Array) -> jax.Array:
    """`(n, features)`: each part flattened."""
    return jnp.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)


def blend(summary: jax.Array, extras: jax.Array) -> jax.Array:
    """A sequence's summary, beside a hidden layer in which it meets the other inputs."""
    return side_by_side(summary, nn.relu(dense(summary.shape[1])(side_by_side(summary, extras))))
