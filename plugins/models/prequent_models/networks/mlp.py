"""The multilayer perceptron."""

import jax
from flax import linen as nn
from pydantic import Field

from prequent import hookimpl
from prequent_models.networks.layers import dense, side_by_side
from prequent_models.networks.network import Deep


class Mlp(Deep):
    """Dense ReLU layers over all inputs, beside a linear path from the inputs to the outputs."""

    hidden: int = Field(256, ge=1, le=4096)
    """The width of each layer."""
    layers: int = Field(2, ge=1, le=16)
    """Hidden layers."""

    def encoder(self) -> nn.Module:
        return _Encoder(self.hidden, self.layers)


class _Encoder(nn.Module):
    hidden: int
    layers: int

    @nn.compact
    def __call__(self, sequence: jax.Array, extras: jax.Array) -> jax.Array:
        features = side_by_side(sequence, extras)
        for _ in range(self.layers):
            features = nn.relu(dense(self.hidden)(features))
        return side_by_side(features, sequence)


@hookimpl
def prequent_models() -> dict[str, type[Mlp]]:
    return {"mlp": Mlp}
