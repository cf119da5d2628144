"""The tuner contract."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, model_validator

from prequent.contracts.plugin import Plugin

Evaluate: TypeAlias = Callable[[Sequence[Mapping[str, Any]]], list[float]]
"""Backtests several sets of options side by side. Lower is better, and a failed one is infinite."""


class Range(BaseModel):
    """Numbers from `low` to `high` inclusive: whole ones if all that is given is whole."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    low: int | float
    high: int | float
    step: Annotated[int | float, Field(gt=0)] | None = None
    log: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low}) is above high ({self.high})")
        if self.log and (self.low <= 0 or self.step is not None):
            raise ValueError("a log range needs a low above 0, and takes no step")
        return self

    @property
    def whole(self) -> bool:
        return all(isinstance(each, int) for each in (self.low, self.high, self.step or 1))


class Tuner(Plugin):
    """Proposes options. The core scores them inside the training span and keeps the best."""

    kind: ClassVar[str] = "tuner"

    space: dict[str, Range | Annotated[list[Any], Field(min_length=1)]] = Field(min_length=1)
    """Forecaster options (`window`, `model.max_depth`), each with a list or a `{low, high}`."""
    folds: int = Field(default=5, ge=1, le=100)
    """Time-ordered folds over the later half of the training span."""

    @abstractmethod
    def search(self, evaluate: Evaluate, seed: int) -> None:
        """Call `evaluate` with proposals until there is nothing more worth trying."""
