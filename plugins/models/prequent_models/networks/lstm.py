"""Long short-term memory."""

from flax import linen as nn

from prequent import hookimpl
from prequent_models.networks.recurrence import Recurrence
from prequent_models.networks.recurrent import Recurrent, Stack


class Lstm(Recurrent):
    """An LSTM that reads the window and forecasts from its last hidden state."""

    def encoder(self) -> nn.Module:
        return Stack(Recurrence, self.hidden, self.layers, self.bidirectional)


@hookimpl
def prequent_models() -> dict[str, type[Lstm]]:
    return {"lstm": Lstm}
