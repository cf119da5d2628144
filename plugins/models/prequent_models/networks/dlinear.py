"""DLinear, after Zeng and others (2023)."""

import jax
import jax.numpy as jnp
from flax import linen as nn
from pydantic import Field

from prequent import hookimpl
from prequent_models.networks.layers import side_by_side
from prequent_models.networks.network import Network


class Dlinear(Network):
    """One linear layer over the window's moving average, and another over what that leaves."""

    kernel: int = Field(25, ge=1, le=10_000)
    """Steps in the centred moving average. The window's ends are repeated to fill it."""

    def encoder(self) -> nn.Module:
        return _Encoder(self.kernel)


class _Encoder(nn.Module):
    """It has no weights: the output layer, over both parts, is the sum of the two linear layers."""

    kernel: int

    def __call__(self, sequence: jax.Array, extras: jax.Array) -> jax.Array:
        ends = (self.kernel - 1) // 2, self.kernel // 2
        padded = jnp.pad(sequence, ((0, 0), ends, (0, 0)), mode="edge")
        trend = nn.avg_pool(padded, (self.kernel,))  # type: ignore[no-untyped-call]
        return side_by_side(trend, sequence - trend)


@hookimpl
def prequent_models() -> dict[str, type[Dlinear]]:
    return {"dlinear": Dlinear}
