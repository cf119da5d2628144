"""A check on how a strategy calls its heads, which decides how the core crosses a gap for it."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from prequent import Floats, Origins, Strategy
from prequent_verify.conformance import runs
from prequent_verify.conformance.bench import Bench
from prequent_verify.conformance.check import require


@dataclass(frozen=True)
class _Watched:
    """Two origins, which note what is fed back to them."""

    fed: list[Floats] = field(default_factory=list)

    def advance(self, values: Floats) -> Origins:
        self.fed.append(values)
        return self


def gap(bench: Bench) -> str:
    task, origins = bench.result.task, _Watched()
    strategy: Strategy = bench.subject.build().prepare(task)
    plan = strategy.plan(task, lambda _: task.length)
    strategy.predict([partial(_ones, len(steps)) for steps in plan], origins, task)
    require(
        strategy.feeds_back or not origins.fed,
        "It calls `advance` without setting `feeds_back`, so under a gap it would feed back the "
        "wrong steps.",
    )
    return runs.gap(bench)


def _ones(steps: int, origins: Origins, earlier: Floats | None = None) -> Floats:
    return np.ones((2, steps))
