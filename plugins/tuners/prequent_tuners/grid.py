"""Trying every combination."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, Self

from pydantic import model_validator

from prequent import Evaluate, InputError, Range, Tuner, hookimpl

MAX_TRIALS = 10_000


class Grid(Tuner):
    """Every combination of the values in the space. A range needs a `step`, or whole ends."""

    @model_validator(mode="after")
    def _countable(self) -> Self:
        for option, values in self.space.items():
            if isinstance(values, Range) and (values.log or not (values.step or values.whole)):
                problem = "A grid cannot walk this range. List the values, or give a `step`."
                raise InputError(problem, ("space", option))
        trials = math.prod(map(_count, self.space.values()))
        if trials > MAX_TRIALS:
            problem = f"The grid has {trials:,} points; the limit is {MAX_TRIALS:,}. Use `tpe`."
            raise InputError(problem, ("space",))
        return self

    def search(self, evaluate: Evaluate, seed: int) -> None:
        points = itertools.product(*map(_values, self.space.values()))
        evaluate([dict(zip(self.space, point, strict=True)) for point in points])


def _count(values: Range | list[Any]) -> int:
    if isinstance(values, Range):
        return math.floor((values.high - values.low) / (values.step or 1) + 1e-9) + 1
    return len(values)


def _values(values: Range | list[Any]) -> Sequence[Any]:
    if isinstance(values, Range):
        return [round(values.low + k * (values.step or 1), 12) for k in range(_count(values))]
    return values


@hookimpl
def prequent_tuners() -> dict[str, type[Tuner]]:
    return {"grid": Grid}
