"""What all kinds of plugin share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, Self, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict

from prequent.spec.section import PluginSpec

State: TypeAlias = Any
"""What `fit` learned.

It is saved as it is when made of dicts with text keys, lists, numbers, text, bytes, None, numeric
NumPy arrays and `Member`s (tuples come back as lists). Anything else needs `dump` and `restore`.
"""


@dataclass(frozen=True)
class Task:
    """The problem at hand, without the data."""

    horizon: int
    length: int
    """Training steps in a typical series: the median, with long series weighing more."""
    predict: Literal["value", "direction"] = "value"
    periods: tuple[int, ...] = ()
    """Cycles that the clock implies and the data can hold, in steps: the season, then longer."""
    past: tuple[str, ...] = ()
    known: tuple[str, ...] = ()
    levels: tuple[float, ...] = ()
    target: str = ""
    longest: int = 0
    """Training steps in the longest series."""
    categories: tuple[str, ...] = ()
    """The `known` and `static` columns that each mark one value of a column of text."""

    @property
    def season(self) -> int | None:
        return self.periods[0] if self.periods else None

    @property
    def steps(self) -> tuple[int, ...]:
        """The steps to forecast: 1 to the horizon, or step 0 alone at horizon 0."""
        return tuple(range(1, self.horizon + 1)) or (0,)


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
