"""Multi-head self-attention."""

from typing import Self

import jax
from flax import linen as nn
from pydantic import Field, model_validator

from prequent import hookimpl
from prequent_models.networks.layers import blend, dense
from prequent_models.networks.network import Deep


class Attention(Deep):
    """Stacked self-attention over the window, with residual connections and learned positions."""

    attention_layers: int = Field(2, ge=1, le=16)
    """Stacked attention layers."""
    heads: int = Field(2, ge=1, le=64)
    """Attention heads, which share the width equally."""

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.hidden % self.heads:
            raise ValueError(
                f"{self.heads} heads cannot share a width of {self.hidden}. "
                "Make `hidden` a multiple of `heads`."
            )
        return self

    def encoder(self) -> nn.Module:
        return _Encoder(self.hidden, self.attention_layers, self.heads)


class SelfAttention(nn.Module):
    """`(n, steps, width)` to the last step's `(n, width)`, by scaled dot-product attention."""

    layers: int
    heads: int

    @nn.compact
    def __call__(self, states: jax.Array) -> jax.Array:
        rows, _, width = states.shape
        for layer in range(1, self.layers + 1):
            normed = nn.LayerNorm()(states)
            # Only the last step leaves the top layer, so it alone needs a query there.
            asking = slice(-1 if layer == self.layers else 0, None)
            query, key, value = (
                dense(width)(source).reshape(rows, source.shape[1], self.heads, -1)
                for source in (normed[:, asking], normed, normed)
            )
            mixed = nn.dot_product_attention(query, key, value)
            states = states[:, asking] + dense(width)(mixed.reshape(rows, -1, width))
        return states[:, -1]


class _Encoder(nn.Module):
    hidden: int
    layers: int
    heads: int

    @nn.compact
    def __call__(self, sequence: jax.Array, extras: jax.Array) -> jax.Array:
        positions = self.param("positions", nn.initializers.zeros, (sequence.shape[1], self.hidden))
        states = dense(self.hidden)(sequence) + positions
        return blend(SelfAttention(self.layers, self.heads)(states), extras)


@hookimpl
def prequent_models() -> dict[str, type[Attention]]:
    return {"attention": Attention}
