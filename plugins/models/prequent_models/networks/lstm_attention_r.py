"""LSTM-Attention-R, after Li and Dumlao (2023)."""

import jax
from flax import linen as nn
from pydantic import Field

from prequent import hookimpl
from prequent_models.networks.attention import Attention, SelfAttention
from prequent_models.networks.layers import blend, dense
from prequent_models.networks.recurrence import Recurrence
from prequent_models.networks.recurrent import Recurrent, readings


class LstmAttentionR(Recurrent, Attention):
    """Stacked LSTM layers, then stacked self-attention, with a residual connection round each."""

    layers: int = Field(2, ge=1, le=16)
    """Stacked LSTM layers."""

    def encoder(self) -> nn.Module:
        return _Encoder(
            self.hidden, self.layers, self.bidirectional, self.attention_layers, self.heads
        )


class _Encoder(nn.Module):
    hidden: int
    layers: int
    bidirectional: bool
    attention_layers: int
    heads: int

    @nn.compact
    def __call__(self, sequence: jax.Array, extras: jax.Array) -> jax.Array:
        states = sequence.swapaxes(0, 1)
        for layer in range(self.layers):
            # The first layer changes the width, so its shortcut is a projection.
            shortcut = states if layer else dense(self.hidden)(states)
            found = readings(Recurrence, self.hidden, states, self.bidirectional)
            states = sum((each for each, _ in found), shortcut)
        summary = SelfAttention(self.attention_layers, self.heads)(states.swapaxes(0, 1))
        return blend(summary, extras)


@hookimpl
def prequent_models() -> dict[str, type[LstmAttentionR]]:
    return {"lstm_attention_r": LstmAttentionR}
