"""Opening the context of a run, through which a model can run other forecasters in turn."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from prequent.contracts.context import Context, Store, ignore
from prequent.contracts.metric import Outcomes
from prequent.contracts.model import Member
from prequent.contracts.plugin import Plugins, Task
from prequent.engine.driver import drive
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
    def fit(self, forecaster: Mapping[str, Any], *, quantiles: Sequence[float] = ()) -> Member:
        spec, (training, context) = member(forecaster), self._inner(quantiles)
        folds = [[Fold.everything(training)]]
        return drive(spec, training, folds, context.within(spec.model.name))[1]

    def backtest(
        self,
        forecaster: Mapping[str, Any],
        *,
        test: int,
        stride: int = 1,
        refit: int | None = None,
        quantiles: Sequence[float] = (),
    ) -> Outcomes:
        training, context = self._inner(quantiles)
        test = max(test, shortest_test(training)) if self.task.gap or training.issue else test
        spans = np.full(len(training.names), test)
        if len(cohorts := last_steps(training, spans, stride, refit)) > 1:
            # Cohorts within each outer cohort would square the number of fits. One serves them
            # all instead: it still sees nothing after the outer origins.
            cohorts = last_steps(replace(training, independent=True), spans, stride, refit)
        return drive(member(forecaster), training, cohorts, context.muted(), fits=False).outcomes

    def _inner(self, quantiles: Sequence[float]) -> tuple[Panel, Context]:
        if self.training is None:
            raise PluginError("Only the `fit` of a model that is not `batched` can run others.")
        # The target may be transformed by now, and only the outer forecast is reported.
        task = replace(self.task.bare, past=self.training.columns[1:], range=(None, None))
        task = replace(task, quantiles=tuple(quantiles))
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
    store: Store | None = None,
) -> Iterator[Context]:
    cluster, left = Cluster(executor) if executor else None, threading.Event()
    threads = Workers(workers, left, *filter(None, [cancel]), width=cluster.width if cluster else 0)
    try:
        yield _Driving(task, registry, seed, metric, threads, cache, cluster, emit, store=store)
    finally:
        # After Ctrl-C or an error, this stops the threads that are still at work.
        left.set()
