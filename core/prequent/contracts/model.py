"""The two model contracts: learning from windows, and forecasting from histories."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.plugin import Learner, State, Task
from prequent.lazy import lazy

if TYPE_CHECKING:
    from prequent.contracts.context import Context


@dataclass(frozen=True)
class Windows:
    """The inputs at `n` origins, finite and (unless the run says `scale: false`) standardised."""

    sequence: Floats
    """`(n, window, channels)`, oldest step first: the target or its components, `past`, `known`."""
    ahead: Floats
    """`(n, steps, columns)`: `known` and calendar columns after the origin."""
    static: Floats
    """`(n, columns)`: `static` columns, and the level that the sequence is measured from."""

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
    def outputs(self) -> int: ...

    def __len__(self) -> int: ...

    def chunks(self) -> Iterator[tuple[Windows, Floats]]:
        """Every row, a few megabytes at a time."""

    def gather(self, cap: int | None = None) -> tuple[Windows, Floats]:
        """All rows at once; past `cap` rows or 40 million numbers, a seeded sample, with a note."""


@dataclass(frozen=True)
class History:
    """One series up to one origin. The arrays are read-only."""

    series: str
    values: Floats
    """`(length,)`: the target, its gaps filled from readings up to the origin."""
    readings: Floats
    """`(length,)`: the target with NaN in its gaps."""
    past: Floats
    """`(length, columns)`, filled like `values`. NaN where a column has had no reading yet."""
    known: Floats
    """`(length + horizon, columns)`."""
    static: Floats
    """`(columns,)`."""
    fresh: int
    """How many `readings` are new since the history before this one in the batch.

    A series' histories come oldest first, and in the first all are new. A model that filters can
    carry its state on and take only `readings[-fresh:]`, instead of starting over.
    """


class Histories(Protocol):
    """A batch of histories. No forecast may depend on a history other than its own."""

    @property
    def task(self) -> Task: ...

    @property
    def series(self) -> Sequence[str]:
        """The series that each history belongs to."""

    @property
    def lengths(self) -> Ints: ...

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[History]: ...

    def tail(self, steps: int) -> Floats:
        """`(n, steps)`: the last values of each, a short one padded on the left with its first."""

    def select(self, chosen: Mask) -> Histories: ...

    def batches(self, size: int) -> Iterator[Histories]:
        """The same histories in order, at most `size` at a time."""

    def note(self, text: str) -> None:
        """Tell the user something, in a sentence."""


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


class WindowModel(Model):
    """Learns windows to targets. The core scales, and a strategy makes it multi-step."""

    restrained: ClassVar[bool] = True

    @abstractmethod
    def fit(self, examples: Examples, context: Context) -> State: ...

    @abstractmethod
    def predict(self, state: State, windows: Windows) -> Floats:
        """`(n, outputs)`. No row may depend on another, and `state` must stay as it is."""


class HistoryModel(Model):
    """Forecasts the whole horizon from each series' history, in the target's own units."""

    nowcasts: ClassVar[bool] = False
    """Whether it works at horizon 0, where `predict` gets histories with no target values."""
    ignores: ClassVar[tuple[str, ...]] = ()
    """Which of `past` and `known` it makes no use of, so that a run which has them can say so."""
    composite: ClassVar[bool] = False
    """Whether it only arranges other forecasters: it stays local and they go to a cluster."""

    def fit(self, histories: Histories, context: Context) -> State:
        """Learn from the training span of each series (of one, unless `pooled`)."""
        return None

    @abstractmethod
    def predict(self, state: State, histories: Histories) -> Floats:
        """`(n, len(histories.task.steps))`. `state` must stay as it is."""
