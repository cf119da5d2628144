"""Gated recurrent units, after Cho and others (2014)."""

from flax import linen as nn

from prequent import hookimpl
from prequent_models.networks.gated import Gated
from prequent_models.networks.recurrent import Recurrent, Stack


class Gru(Recurrent):
    """A GRU that reads the window and forecasts from its last hidden state."""

    def encoder(self) -> nn.Module:
        return Stack(Gated, self.hidden, self.layers, self.bidirectional)


@hookimpl
def prequent_models() -> dict[str, type[Gru]]:
    return {"gru": Gru}
