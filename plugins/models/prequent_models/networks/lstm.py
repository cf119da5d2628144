"""Long short-term memory."""

import jax
from flax import linen as nn
from pydantic import Field

from prequent import hookimpl
from prequent_models.networks.layers import blend
from prequent_models.networks.network import Network
from prequent_models.networks.recurrence import Recurrence


class Lstm(Network):
    """An LSTM that reads the window and forecasts from its last hidden state."""

    layers: int = Field(1, ge=1, le=16)
    """Stacked LSTM layers."""

    def encoder(self) -> nn.Module:
        return _Encoder(self.hidden, self.layers)


class _Encoder(nn.Module):
    hidden: int
    layers: int

    @nn.compact
    def __call__(self, sequence: jax.Array, extras: jax.Array) -> jax.Array:
        states = sequence.swapaxes(0, 1)
        for _ in range(self.layers):
            states, last = Recurrence(self.hidden)(states)
        return blend(last, extras)


@hookimpl
def prequent_models() -> dict[str, type[Lstm]]:
    return {"lstm": Lstm}
