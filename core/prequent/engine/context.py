"""Opening the context of a run, through which a model can run other forecasters in turn."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from prequent.contracts.context import Context, ignore
from prequent.contracts.metric import Outcomes
from prequent.contracts.model import Member
from prequent.contracts.plugin import Plugins, Task
from prequent.engine.driver import drive, inner_backtest
from prequent.engine.folds import Fold, last_steps, shortest_test
from prequent.errors import PluginError
from prequent.events import Event
from prequent.panel import Panel
from prequent.spec.forecaster import member
from prequent.spec.section import PluginSpec
from prequent.work.cache import Cache
from prequent.work.cluster import Cluster
from prequent.work.workers import Workers


class _Driving(Context):
    def fit(self, forecaster: Mapping[str, Any]) -> Member:
        spec, (training, context) = member(forecaster), self._inner()
        folds = [[Fold.everything(training)]]
        return drive(spec, training, folds, context.within(spec.model.name))[1]

    def backtest(
        self, forecaster: Mapping[str, Any], *, test: int, stride: int = 1, refit: int | None = None
    ) -> Outcomes:
        training, context = self._inner()
        test = max(test, shortest_test(training)) if self.task.gap or training.issue else test
        cohorts = last_steps(training, np.full(len(training.names), test), stride, refit)
        return inner_backtest(member(forecaster), training, cohorts, context)

    def _inner(self) -> tuple[Panel, Context]:
        if self.training is None:
            raise PluginError("Only the `fit` of a model that is not `batched` can run others.")
        # The target may be transformed by now, and only the outer forecast is reported.
        task = replace(self.task.bare, past=self.training.columns[1:], range=(None, None))
        return self.training, replace(self, task=task, training=None)


@contextmanager
def opened(
    task: Task,
    registry: Plugins,
    cache: Cache,
    emit: Callable[[Event], None] = ignore,
    *,
    seed: int = 0,
    metric: PluginSpec | None = None,
    workers: int = 1,
    cancel: threading.Event | None = None,
    executor: Any = None,
) -> Iterator[Context]:
    cluster, left = Cluster(executor) if executor else None, threading.Event()
    threads = Workers(workers, left, *filter(None, [cancel]), width=cluster.width if cluster else 0)
    try:
        yield _Driving(task, registry, seed, metric, threads, cache, cluster, emit)
    finally:
        # After Ctrl-C or an error, this stops the threads that are still at work.
        left.set()
