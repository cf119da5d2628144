"""What the recurrent networks share: stacked layers, which may read the window both ways."""

from collections.abc import Callable
from typing import TypeAlias

import jax
import jax.numpy as jnp
from flax import linen as nn
from pydantic import Field

from prequent_models.networks.layers import blend
from prequent_models.networks.network import Deep
from prequent_models.networks.recurrence import Pair

Layer: TypeAlias = Callable[[int], Callable[[jax.Array], Pair]]
"""A kind of recurrent layer, to be given its width."""
# About two milliseconds an update. Below that, handing a half over costs much of what it saves.
_LEAST_HALVED = 1e7
# Past this, one step is large enough for XLA to share out, and to more cores than two.
_LARGEST_STEP = 2**22


class Recurrent(Deep):
    """A network that reads the window a step at a time."""

    layers: int = Field(1, ge=1, le=16)
    """Stacked recurrent layers."""
    bidirectional: bool = False
    """Whether each layer also reads the window backwards, from the origin. Twice the work."""

    def worth_halving(self, batch: int, window: int) -> bool:
        step, steps = batch * self.effort, window * self.layers * (1 + self.bidirectional)
        suits = batch % 2 == 0 and step * steps >= _LEAST_HALVED and step <= _LARGEST_STEP
        return suits and jax.default_backend() == "cpu"


def readings(layer: Layer, hidden: int, inputs: jax.Array, bidirectional: bool) -> list[Pair]:
    """For each direction: the states in the window's order, and the one that it ends on."""
    found = [layer(hidden)(inputs)]
    if bidirectional:
        states, last = layer(hidden)(inputs[::-1])
        found.append((states[::-1], last))
    return found


class Stack(nn.Module):
    """Recurrent layers, each reading the states of the one below: both directions' side by side."""

    layer: Layer
    hidden: int
    layers: int
    bidirectional: bool

    @nn.compact
    def __call__(self, sequence: jax.Array, extras: jax.Array) -> jax.Array:
        states = sequence.swapaxes(0, 1)
        for _ in range(self.layers):
            found = readings(self.layer, self.hidden, states, self.bidirectional)
            states, last = (jnp.concatenate(each, axis=-1) for each in zip(*found, strict=True))
        return blend(last, extras)
