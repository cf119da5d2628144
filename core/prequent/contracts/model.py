"""The two model contracts: learning from windows, and forecasting from histories."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from prequent.arrays import Floats, Mask
from prequent.contracts.context import Context
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.plugin import Learner, Plugins, State
from prequent.errors import PluginError
from prequent.lazy import lazy


@dataclass(frozen=True)
class Windows:
    """The inputs at `n` origins, finite and (unless the run says `scale: false`) standardised."""

    sequence: Floats
    """`(n, window, channels)`, oldest first: the target and its components, `past`, `known`."""
    ahead: Floats
    """`(n, steps, columns)`: `known` and calendar columns after the origin."""
    static: Floats
    """`(n, columns)`: `static` columns, each component's last value, any level input, features."""
    names: Sequence[Sequence[str]] = ((), (), ())
    """The input behind each channel of `sequence`, and each column of `ahead` and of `static`."""

    def __len__(self) -> int:
        return len(self.sequence)

    @lazy
    def flat(self) -> Floats:
        """`(n, features)`: all three, side by side."""
        parts = (self.sequence, self.ahead, self.static)
        return np.concatenate([part.reshape(len(self), -1) for part in parts], axis=1)


class Examples(Protocol):
    """Training windows with their `(n, outputs)` targets, by series and then by time.

    They are built on demand. Targets are real readings: standardised changes from the anchor, or
    0 and 1 when `context.task.predict` is `direction`.
    """

    @property
    def outputs(self) -> int:
        """How many steps this copy of the model learns."""

    def __len__(self) -> int: ...

    def chunks(self) -> Iterator[tuple[Windows, Floats]]:
        """Every row, a few megabytes at a time."""

    def gather(self, cap: int | None = None) -> tuple[Windows, Floats]:
        """All rows at once; past `cap` rows or 40 million numbers, a seeded sample, with a note."""

    def matrix(self) -> tuple[NDArray[np.float32], Floats]:
        """What `gather` gives, as `flat` inputs in single precision: a fifth of the memory."""


class Model(Learner):
    """What the two kinds of model share. Subclass `WindowModel` or `HistoryModel`."""

    kind: ClassVar[str] = "model"

    classifies: ClassVar[bool] = False
    """Whether it can learn direction itself, and then returns the chance of a rise (or 0 and 1).

    Other models forecast the value, and the core compares that with the last one known.
    """
    pooled: ClassVar[bool] = True
    """Whether one fit serves all series, unless the run says otherwise with `pool`."""
    restrained: ClassVar[bool] = False
    """Whether, just after an unheard-of jump, its forecasts are held within what has been seen."""

    def calibrated(self, registry: Plugins) -> bool:
        """Whether its own quantiles are reported as they are, unless the run names a method."""
        return False


class WindowModel(Model):
    """Learns windows to targets. The core scales, and a strategy makes it multi-step."""

    restrained: ClassVar[bool] = True

    @property
    def takes_counts(self) -> bool:
        """Whether its loss, like Poisson's, needs targets that are never negative.

        They are then the readings over their series' scale, instead of standardised changes.
        """
        return False

    @abstractmethod
    def fit(self, examples: Examples, context: Context) -> State:
        """Learn from the training rows, and return what was learned."""

    @abstractmethod
    def predict(self, state: State, windows: Windows) -> Floats | Forecast:
        """`(n, outputs)`, or a `Forecast` of that with quantiles on the same scale.

        No row may depend on another, and `state` must stay as it is.
        """


class SummingModel(WindowModel):
    """Learns from sums over its rows, and so from every partition of a table beyond memory."""

    @abstractmethod
    def sums(self, examples: Examples) -> State:
        """What it needs to know of some rows, in a size that does not grow with their number."""

    @abstractmethod
    def merged(self, one: State, other: State) -> State:
        """The `sums` of two sets of rows together, from those of each."""

    @abstractmethod
    def solved(self, sums: State) -> State:
        """The state that those rows give."""

    def fit(self, examples: Examples, context: Context) -> State:
        return self.solved(self.sums(examples))


class HistoryModel(Model):
    """Forecasts the whole horizon from each series' history, in the target's own units."""

    nowcasts: ClassVar[bool] = False
    """Whether it works at horizon 0, where `predict` gets histories with no target values."""
    ignores: ClassVar[tuple[str, ...]] = ()
    """Which of `past` and `known` it makes no use of, so that a run which has them can say so."""
    composite: ClassVar[bool] = False
    """Whether it only arranges other forecasters: it stays local and they go to a cluster."""
    listed_in: ClassVar[str] = "members"
    """The option in which a `composite` lists forecasters, which are checked before any fit."""
    batched: ClassVar[bool] = False
    """Whether, when not `pooled`, it takes many series in one call and keeps them apart itself."""
    shortest: ClassVar[int] = 2
    """The fewest steps of history that it forecasts from."""

    def fit(self, histories: Histories, context: Context) -> State:
        """Learn from the training span of each series (of one, unless `pooled` or `batched`)."""
        return None

    @abstractmethod
    def predict(self, state: State, histories: Histories) -> Floats | Forecast:
        """`(n, len(histories.task.steps))`. `state` must stay as it is."""


@dataclass(frozen=True, eq=False)
class Member:
    """A model with its state. It can be kept in another model's state, and is saved with it."""

    model: HistoryModel
    state: State

    @classmethod
    def fit(cls, model: HistoryModel, histories: Histories) -> Member:
        model = model.prepare(histories.task)
        return cls(model, model.fit(histories, histories.context))

    def forecast(self, histories: Histories) -> Forecast:
        answer = self.model.predict(self.state, histories)
        return answer if isinstance(answer, Forecast) else Forecast(answer)

    def serves(self, histories: Histories) -> Mask:
        """`(n,)`: whether it has a fit for each history's series, as a pooled one always has."""
        if None in self.state:
            return np.ones(len(histories), bool)
        return np.array([isinstance(self.state.get(each), Member) for each in histories.series])

    def predict(self, histories: Histories) -> Floats:
        """`(n, steps)`: values, or 0 and 1 for direction. Where it has none, the naive forecast."""
        return self.announced(histories).point

    def announced(self, histories: Histories) -> Forecast:
        """The forecast, once the run has been told where the naive one stood in."""
        forecast = self.forecast(histories)
        # A member may be asked for only the series that are too short for it, which is no fault.
        if isinstance(failure := forecast.failure, PluginError):
            raise failure
        forecast.announce(histories.context)
        return forecast
