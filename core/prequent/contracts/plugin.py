"""What all kinds of plugin share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self, TypeAlias, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from prequent.arrays import Floats
from prequent.spec.section import PluginSpec

State: TypeAlias = Any
"""What `fit` learned.

It is saved as it is when made of dicts with text keys, lists, numbers, text, bytes, None, numeric
NumPy arrays and `Member`s (tuples come back as lists). Anything else needs `dump` and `restore`.
"""


class Question(NamedTuple):
    """About a whole path: the `total` of its first steps, or whether any is `below` or `above`."""

    name: str
    kind: Literal["total", "below", "above"]
    value: float

    def of(self, paths: Floats) -> Floats:
        """`(n, steps, ...)` to `(n, ...)`: the total, or 0 and 1. NaN where a step is."""
        if self.kind == "total":
            total: Floats = paths[:, : int(self.value)].sum(axis=1)
            return total
        side = 1 if self.kind == "above" else -1
        return np.asarray(np.heaviside((side * paths).max(axis=1) - side * self.value, 0.0))


_OUTLINE = (0, 20, 40, 60, 80, 90, 95, 99, 99.8)


@dataclass(frozen=True)
class Task:
    """The problem at hand, without the data."""

    horizon: int
    """The furthest step: the run's `gap` and `horizon` together."""
    length: int
    """Training steps in a typical series: the median, with long series weighing more."""
    predict: Literal["value", "direction"] = "value"
    """What is forecast."""
    periods: tuple[int, ...] = ()
    """Cycles that the clock implies and the data can hold, in steps: the season, then longer."""
    past: tuple[str, ...] = ()
    """The names of the `past` columns."""
    known: tuple[str, ...] = ()
    """The names of the `known` columns."""
    levels: tuple[float, ...] = ()
    """The run's interval levels, in percent."""
    target: str = ""
    longest: int = 0
    """Training steps in the longest series."""
    categories: tuple[str, ...] = ()
    """The `known` and `static` columns that each mark one value of a column of text."""
    quantiles: tuple[float, ...] = ()
    questions: tuple[Question, ...] = ()
    """The run's questions about whole paths."""
    own_quantiles: bool = False
    """Whether the model's own quantiles are reported, so that it must give some."""
    range: tuple[float | None, float | None] | None = None
    """What the target can be. None: not negative, for each series that has shown as much."""
    rounds: bool = True
    """Whether the quantiles of small counts are whole numbers."""
    stride: int = 1
    """Steps from one origin to the next, in the backtest and live."""
    gap: int = 0
    """The first steps, which are not forecast. Of history models, only `composite` ones see it."""
    issue: str | None = None
    sparse: bool = False
    """Whether most training readings, totals aside, are zero."""
    reconciled: bool = False

    @property
    def season(self) -> int | None:
        """Steps in a season, or None without one."""
        return self.periods[0] if self.periods else None

    @property
    def steps(self) -> tuple[int, ...]:
        """The steps to forecast: from after the gap to the horizon, or 0 alone at horizon 0."""
        return tuple(range(self.gap + 1, self.horizon + 1)) or (0,)

    @property
    def needs_paths(self) -> bool:
        return bool(self.questions or (self.reconciled and self.probabilities))

    @property
    def probabilities(self) -> tuple[float, ...]:
        """Of every quantile that is wanted, rising: `quantiles`, and both ends of each level."""
        wanted = {*self.quantiles, *(end for each in self.levels for end in _ends(each))}
        if wanted and self.own_quantiles and self.reconciled:
            # It takes the whole of each distribution to reconcile any quantile.
            wanted |= {end for each in _OUTLINE for end in _ends(each)}
        return tuple(sorted(wanted))

    @property
    def bare(self) -> "Task":
        """For point forecasts alone."""
        return replace(self, levels=(), quantiles=(), questions=(), own_quantiles=False)

    def bounds(self, quantiles: Mapping[float, Floats]) -> dict[float, tuple[Floats, Floats]]:
        """Each level's two ends, from the quantiles by probability."""
        ends = {level: _ends(level) for level in self.levels}
        return {level: (quantiles[low], quantiles[high]) for level, (low, high) in ends.items()}

    def naming(self, probability: float) -> str:
        levels = (f"{each:g}% interval" for each in self.levels if probability in _ends(each))
        return next(levels, f"quantile {probability:g}")


def _ends(level: float) -> tuple[float, float]:
    return round(0.5 - level / 200, 12), round(0.5 + level / 200, 12)


class Plugin(BaseModel):
    """A method and its options. Fields are the options, and their docstrings are their help."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    kind: ClassVar[str]

    def prepare(self, task: Task) -> Self:
        """Fill in options that follow from the task, or refuse the task with an `InputError`.

        Called before anything is fitted, so that bad input costs no training, and before each fit.
        """
        return self


class Learner(Plugin):
    """A plugin whose `fit` returns a state, which is handed back to its other methods."""

    def dump(self, state: State) -> State:
        """Turn a state that holds a library's objects into one that can be saved."""
        return state

    def restore(self, saved: State) -> State:
        """Undo `dump`. `saved` comes from a file, so nothing in it may be run."""
        return saved


Kind = TypeVar("Kind", bound=Plugin)


class Plugins(Protocol):
    """What a plugin may ask of the `Registry`."""

    def names(self, kind: str) -> list[str]: ...

    def load(self, kind: str, name: str) -> type[Plugin]: ...

    def build(self, kind: type[Kind], spec: PluginSpec | Mapping[str, Any] | str) -> Kind: ...
