"""What the networks share: the training options, `fit` and `predict`."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Literal

import jax
import numpy as np
from flax import linen as nn
from pydantic import Field
from scipy.special import expit

from prequent import Context, Examples, Floats, Forecast, State, Windows
from prequent_models.networks.descent import Descent
from prequent_models.networks.layers import Predictor
from prequent_models.networks.training import Schedule, train
from prequent_models.networks.weights import Weights
from prequent_models.quantiles import QuantileLearner, pinball

# Every prediction is made in a block of this many rows. One shape means one compilation and the
# same arithmetic for a row in any batch, and a small one keeps a single forecast quick.
_BLOCK = 16
# Below about this much work, optimising the compiled code takes longer than it saves.
_BRIEF = 3e8
_WIDENINGS = np.geomspace(1, 10, 100)
_RATES = {"adam": 0.003, "sgd": 0.03}


class Network(QuantileLearner):
    """A window model trained by gradient descent. A subclass supplies `encoder`."""

    classifies: ClassVar[bool] = True

    epochs: int | None = Field(None, ge=1, le=100_000)
    """The most passes over the rows. Left out: 30, or up to 200 where there are few rows."""
    batch: int | None = Field(None, ge=1, le=65_536)
    """Rows to an update. Left out: 128, or 32 below 4,096 rows."""
    optimizer: Literal["adam", "sgd"] = "adam"
    """Adam, or stochastic gradient descent with a momentum of 0.9."""
    learning_rate: float | None = Field(None, gt=0, le=100)
    """The rate before its final fall to zero. Left out: 0.003 for Adam, 0.03 for SGD."""
    loss: Literal["mse", "mae", "poisson", "tweedie"] = "mse"
    """The error to minimise: the last two are for counts and amounts, and never forecast below 0.
    Direction always uses cross-entropy."""
    power: float = Field(1.5, gt=1, lt=2)
    """Under `tweedie`: near 1 it is like Poisson's loss, and near 2 like the gamma loss."""
    patience: int | None = Field(8, ge=1)
    """Stop after this many epochs with no gain on held-out rows. Null holds none out."""

    @property
    def takes_counts(self) -> bool:
        return self.loss in ("poisson", "tweedie")

    @property
    def effort(self) -> int:
        """Roughly, the multiplications that each number of a row costs."""
        return 1

    def worth_halving(self, batch: int, window: int) -> bool:
        """Whether two cores are quicker with half a batch each than with XLA sharing it out."""
        return False

    @abstractmethod
    def encoder(self) -> nn.Module:
        """The layers that turn `sequence`, `ahead` and `static` into `(n, features)`."""

    def fit(self, examples: Examples, context: Context) -> State:
        windows, targets = examples.gather()
        direction = context.task.predict == "direction"
        batch = self.batch or (128 if len(windows) >= 4096 else 32)
        schedule = Schedule(
            epochs=self.epochs or min(max(30, 2000 * batch // len(windows)), 200),
            batch=batch,
            rate=self.learning_rate or _RATES[self.optimizer],
            patience=self.patience,
        )
        columns = [part.astype(np.float32) for part in (*_inputs(windows), targets)]
        work = schedule.epochs * sum(column.size for column in columns) * self.effort
        probabilities = self.probabilities(context.task)
        descent = Descent(
            self._predictor(examples.outputs, len(probabilities), direction),
            self.optimizer,
            "cross-entropy" if direction else self.loss,
            brief=work < _BRIEF,
            probabilities=probabilities,
            power=self.power,
            halved=work >= _BRIEF and self.worth_halving(batch, windows.sequence.shape[1]),
        )
        trained = train(descent, schedule, columns, context)
        state = {"weights": trained.weights, "outputs": examples.outputs, "direction": direction}
        if not probabilities:
            return state
        state |= {"quantiles": len(probabilities), "widening": 1.0}
        if len(trained.held):
            *inputs, actual = (column[trained.held] for column in columns)
            errors = actual - self._layers(state | {"weights": trained.unaware}, inputs)[:, :, 0]
            state["widening"] = _widening(self._layers(state, inputs), errors, probabilities)
        return state

    def predict(self, state: State, windows: Windows) -> Floats | Forecast:
        layers = self._layers(state, _inputs(windows))
        point = layers[:, :, 0]
        if "quantiles" in state:
            return Forecast(
                point, quantiles=point[:, :, None] + state["widening"] * layers[:, :, 1:]
            )
        return np.asarray(expit(point)) if state["direction"] else point

    def _predictor(self, outputs: int, quantiles: int, direction: bool) -> Predictor:
        positive = self.takes_counts and not direction
        return Predictor(self.encoder(), outputs, 1 + quantiles, positive)

    def _layers(self, state: State, inputs: Sequence[np.ndarray]) -> Floats:
        """`(n, outputs, 1 + quantiles)`: the point, then each quantile's distance from it."""
        rows = len(inputs[0])
        predictor = self._predictor(state["outputs"], state.get("quantiles", 0), state["direction"])
        weights = state["weights"] if rows <= _BLOCK else jax.device_put(state["weights"])
        blocks = [
            _apply(predictor, weights, *block) for block in zip(*map(_blocks, inputs), strict=True)
        ]
        return np.array(blocks, np.float64).reshape(-1, state["outputs"], predictor.depth)[:rows]


class Deep(Network):
    """A network with hidden layers."""

    hidden: int = Field(64, ge=1, le=4096)
    """The width of each layer."""

    @property
    def effort(self) -> int:
        return self.hidden**2


def _widening(layers: Floats, errors: Floats, probabilities: Sequence[float]) -> float:
    """The factor that suits distances, learned from errors on training rows, to those on others."""
    return float(
        min(
            _WIDENINGS,
            key=lambda factor: pinball(
                errors[:, :, None] - factor * layers[:, :, 1:], probabilities
            ),
        )
    )


def _inputs(windows: Windows) -> tuple[Floats, Floats, Floats]:
    return windows.sequence, windows.ahead, windows.static


def _blocks(rows: Floats) -> list[np.ndarray]:
    padded = np.zeros((len(rows) + -len(rows) % _BLOCK, *rows.shape[1:]), np.float32)
    padded[: len(rows)] = rows
    return [padded[start : start + _BLOCK] for start in range(0, len(padded), _BLOCK)]


@partial(jax.jit, static_argnums=0)
def _apply(predictor: Predictor, weights: Weights, *inputs: jax.Array) -> jax.Array:
    return jax.numpy.asarray(predictor.apply({"params": weights}, *inputs))
