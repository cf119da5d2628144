"""The temporal convolutional network, after Bai, Kolter and Koltun (2018)."""

import jax
import jax.numpy as jnp
from flax import linen as nn
from pydantic import Field

from prequent import hookimpl
from prequent_models.networks.layers import blend, dense
from prequent_models.networks.network import Deep


class Tcn(Deep):
    """Residual blocks of two causal convolutions, whose dilation doubles from block to block.

    It has as many blocks as it takes to see the whole window.
    """

    hidden: int = Field(32, ge=1, le=4096)
    """The filters of each convolution."""
    kernel: int = Field(3, ge=2, le=64)
    """Steps that a filter reads."""

    def encoder(self) -> nn.Module:
        return _Encoder(self.hidden, self.kernel)


class Convolutions(nn.Module):
    """`(n, steps, channels)` to the top block's output at the last step, `(n, hidden)`.

    That output reads only every `d`th step of a block with dilation `d`. So each block passes on
    every other step and none is dilated: the same numbers, for work that halves with each block.
    """

    hidden: int
    kernel: int

    @nn.compact
    def __call__(self, states: jax.Array) -> jax.Array:
        window, reach, dilation = states.shape[1], 1, 1
        while dilation == 1 or reach < window:
            inner = nn.relu(dense(self.hidden)(self._taps(states, 1)))
            inner = nn.relu(dense(self.hidden)(self._taps(inner, 2)))
            states = states[:, (states.shape[1] - 1) % 2 :: 2]
            # The first block changes the width, so its shortcut is a projection.
            states = inner + (states if dilation > 1 else dense(self.hidden)(states))
            reach, dilation = reach + 2 * (self.kernel - 1) * dilation, 2 * dilation
        return states[:, -1]

    def _taps(self, states: jax.Array, stride: int) -> jax.Array:
        """What a filter reads at every `stride`th step up to the last, with 0 before the first."""
        steps = states.shape[1]
        padded = jnp.pad(states, ((0, 0), (self.kernel - 1, 0), (0, 0)))
        first = (steps - 1) % stride
        return jnp.dstack([padded[:, first + k : steps + k : stride] for k in range(self.kernel)])


class _Encoder(nn.Module):
    hidden: int
    kernel: int

    @nn.compact
    def __call__(self, sequence: jax.Array, extras: jax.Array) -> jax.Array:
        return blend(Convolutions(self.hidden, self.kernel)(sequence), extras)


@hookimpl
def prequent_models() -> dict[str, type[Tcn]]:
    return {"tcn": Tcn}
