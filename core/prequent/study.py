"""A run bound to its data: the way in for hosts."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np
import pandas as pd

from prequent.backtesting.checks import check_fit, check_future, check_options, check_size, task_for
from prequent.backtesting.contest import Contest, Entry
from prequent.backtesting.folds import Cohort, Fold, backtest_folds, count_origins, on_its_clock
from prequent.backtesting.intervals import Calibration
from prequent.backtesting.journal import Journal
from prequent.backtesting.remarks import remarks, span_remarks
from prequent.backtesting.result import Result
from prequent.backtesting.rolling import make_context, settled, truth
from prequent.backtesting.scoring import baselines, ranking, tuning_metric
from prequent.backtesting.yardsticks import yardsticks
from prequent.contracts.metric import Metric
from prequent.contracts.plugin import Task
from prequent.contracts.recipe import Recipe
from prequent.data import loading
from prequent.data.panel import Panel
from prequent.discovery.part import Part
from prequent.discovery.registry import Registry
from prequent.errors import CancelledError, IncompleteError, InputError, reason, suggest, under
from prequent.events import Event, Note
from prequent.fitting.plan import Plan
from prequent.fitting.session import Session
from prequent.fitting.training import train_on_all
from prequent.saving.fitted import Fitted
from prequent.spec.forecaster import Forecaster
from prequent.spec.run import Run, anchored
from prequent.work.cache import Cache
from prequent.work.cluster import Cluster
from prequent.work.workers import Workers, cores


class Host(TypedDict, total=False):
    """What a host may pass to `backtest`, `fit` and `Study`."""

    registry: Registry | None
    """The plugins to use. Left out: all that are installed."""
    on_event: Callable[[Event], None] | None
    """Called with each event, from the run's threads, one at a time."""
    cancel: threading.Event | None
    """Set it to stop the run with a `CancelledError`."""
    workers: int | None
    """How many local threads compute at once. Left out: one for each core."""
    executor: Executor | None
    """Where fits run instead: any `concurrent.futures.Executor`, or a Dask `Client`."""


class Study:
    """A run with its data read and its plugins checked, for several calls to share."""

    def __init__(self, run: Run, frame: pd.DataFrame | None = None, **host: Unpack[Host]) -> None:
        for unknown in host.keys() - Host.__annotations__.keys():
            raise TypeError(f"No argument {unknown!r}. {suggest(unknown, Host.__annotations__)}")
        self.run, self._host = run, host
        self._registry = host.get("registry") or Registry()
        self._cache = Cache()
        with run.locating():
            # Names and options come first, since reading the data can take a while.
            self._plans(run.forecasters, Task(run.horizon, 0, run.predict))
            self._recipe()
            data = anchored(run.data, Path())
            self._loaded = loading.load(data, run.horizon, self._registry, frame)
        self._read = self._loaded.panel.through_last_reading()

    @property
    def _panel(self) -> Panel:
        return on_its_clock(self._read, self.run)

    @property
    def layout(self) -> loading.Layout:
        """What was inferred about the data: its time column, its clock and its formats."""
        return self._loaded.layout

    def count_origins(self) -> int:
        """How many origins the backtest has, over all series."""
        with self.run.locating():
            return count_origins(backtest_folds(self._panel, self.run.backtest))

    def with_run(self, run: Run) -> Study:
        """Another run on the data that this one has read. Its `data` is not read again."""
        if run.horizon != self.run.horizon:
            raise InputError("The data was laid out for another horizon.", ("horizon",))
        study = copy.copy(self)
        study.run = run
        return study

    def note(self, text: str) -> None:
        """Add a note of the host's own to those that the results carry."""
        self._loaded = replace(self._loaded, notes=(*self._loaded.notes, text))

    def check(self) -> None:
        """Raise the `InputError` that `backtest` would, without training anything."""
        self._arranged()

    def check_future(self) -> None:
        """Raise `InputError` if the data lacks `known` values that a live forecast needs."""
        with self.run.locating():
            check_future(self._loaded.panel)

    def backtest(self) -> Result:
        """Score every forecaster and the baselines.

        If some fail, or the run is cancelled, the others are in the `IncompleteError`'s `result`.
        """
        run, panel = self.run, self._panel
        cohorts, task, metrics, plans = self._arranged()
        origins = np.sort(np.concatenate([each.origins for cohort in cohorts for each in cohort]))
        actual = truth(panel, origins, task)
        if np.isnan(actual.actual).all():
            raise InputError("The test span holds no reading to score.", ("backtest",))
        with self._session(task, plans) as (session, journal):
            for note in span_remarks(run, panel, origins):
                journal(note)
            sticks = yardsticks(session, panel, cohorts, run.forecasters)
            plans |= self._plans(sticks, task)
            ended = Contest(session, journal, panel, cohorts, actual, metrics).run(plans)
        entries = {name: each for name, each in ended.items() if isinstance(each, Entry)}
        errors = {name: each for name, each in ended.items() if not isinstance(each, Entry)}
        for entry in entries.values():
            for label, score in entry.scores.items():
                if score.reason:
                    journal(Note("", f"{label}: {score.reason}"))
        result = Result(
            run=run,
            task=task,
            outcomes={name: each.outcomes for name, each in entries.items()},
            notes=list(journal.notes),
            failures={name: reason(error) for name, error in errors.items()},
            fallbacks=list(journal.fallbacks.values()),
            epochs=list(journal.epochs),
            trials=list(journal.trials),
            seconds={name: each.seconds for name, each in entries.items()},
            recipe=self._recipe(),
            yardsticks=[name for name in sticks if name in entries],
            _scores={name: each.scores for name, each in entries.items()},
            _metrics=metrics,
            _panel=panel,
            _layout=self.layout,
            _origins=origins,
            _fits={name: each.fit for name, each in entries.items()},
            _session=Session(task, self._registry, Workers(1), self._cache, run.seed),
        )
        if errors:
            cancelled = any(isinstance(error, CancelledError) for error in errors.values())
            reasons = " ".join(f"{name}: {why}" for name, why in result.failures.items())
            raise (CancelledError if cancelled else IncompleteError)(
                f"{len(errors)} of {len(plans)} forecasters did not finish. {reasons}",
                result if "naive" in entries else None,
            ) from next(iter(errors.values()))
        return result

    def fit(self, forecaster: str | None = None) -> Fitted:
        """Fit one forecaster on all the data. The name may be left out if the run has only one."""
        run, panel = self.run, self._panel
        fold = Fold.everything(panel)
        with run.locating():
            task = task_for(run, panel, fold)
            name, spec = self._chosen(forecaster, baselines(task) | run.forecasters)
            plans = self._plans({name: spec}, task, fold)
            with self._session(task, plans) as (session, journal), under("forecasters", name):
                session = replace(session, forecaster=name)
                plan = settled(session, plans[name], panel)
                trained, calibration = session.workers.both(
                    lambda: train_on_all(session, plan, panel, make_context),
                    lambda: Calibration.fit(session, plan, panel) if run.levels else None,
                )
        journal.sum_up(name)
        fitted = Fitted.of(name, run, self._loaded, trained, calibration, self._registry)
        return replace(fitted, notes=tuple(journal.notes))

    def _recipe(self) -> Recipe | None:
        with under("recipe"):
            return self._registry.build(Recipe, self.run.recipe) if self.run.recipe else None

    def _arranged(self) -> tuple[list[Cohort], Task, list[Part[Metric]], dict[str, Plan]]:
        run, panel = self.run, self._panel
        with run.locating():
            cohorts = backtest_folds(panel, run.backtest)
            check_size(cohorts, run.horizon)
            fold = max((cohort[0] for cohort in cohorts), key=lambda each: each.own.max())
            task = task_for(run, panel, fold)
            metrics = ranking(run.metrics, task, self._registry)
            plans = self._plans(baselines(task) | run.forecasters, task, fold)
        return cohorts, task, metrics, plans

    def _chosen(self, name: str | None, specs: Mapping[str, Forecaster]) -> tuple[str, Forecaster]:
        if name is None and len(self.run.forecasters) == 1:
            (name,) = self.run.forecasters
        if name is None or name not in specs:
            problem = f"There is no forecaster {name!r}." if name else "Name the forecaster to fit."
            raise InputError(f"{problem} {suggest(name or '', specs)}")
        if specs[name].lookahead:
            raise InputError(
                "A forecaster that looks ahead is for backtests only: there is no future to read "
                "in a live forecast. Fit one without `lookahead`.",
                ("forecasters", name, "lookahead"),
            )
        return name, specs[name]

    def _plans(
        self, specs: Mapping[str, Forecaster], task: Task, fold: Fold | None = None
    ) -> dict[str, Plan]:
        plans = {}
        for name, spec in specs.items():
            with under("forecasters", name):
                plans[name] = Plan.build(spec, task, self._registry)
                check_options(plans[name], self._registry)
                if fold:
                    check_fit(plans[name], self._panel, fold, self._registry)
        return plans

    @contextmanager
    def _session(self, task: Task, plans: Mapping[str, Plan]) -> Iterator[tuple[Session, Journal]]:
        host, run = self._host, self.run
        journal = Journal([self._registry.observe, *filter(None, [host.get("on_event")])])
        cluster = Cluster(executor) if (executor := host.get("executor")) else None
        left = threading.Event()
        workers = Workers(
            max(host.get("workers") or cores(), 1),
            *filter(None, [left, host.get("cancel")]),
            width=cluster.width if cluster else 0,
        )
        metric = tuning_metric(run.metrics, task, self._registry)
        for text in self._loaded.notes:
            journal(Note("", text))
        for note in remarks(run, self._panel, task, plans):
            journal(note)
        session = Session(task, self._registry, workers, self._cache, run.seed, metric, cluster)
        try:
            yield replace(session, emit=journal), journal
        finally:
            # After Ctrl-C or an error, this stops the threads that are still at work.
            left.set()


def backtest(run: Run, frame: pd.DataFrame | None = None, **host: Unpack[Host]) -> Result:
    """Score a run's forecasters on `frame`, or on the run's `data.path`."""
    return Study(run, frame, **host).backtest()


def fit(
    run: Run, frame: pd.DataFrame | None = None, forecaster: str | None = None, **host: Unpack[Host]
) -> Fitted:
    """Fit one of a run's forecasters on all the data."""
    return Study(run, frame, **host).fit(forecaster)


def read(
    run: Run, frame: pd.DataFrame | None = None, registry: Registry | None = None
) -> pd.DataFrame:
    """The run's columns with their dates and numbers read, before they are put on a clock.

    `attrs["time"]` and `attrs["series"]` name those columns. It can be passed on as a `frame`.
    """
    with run.locating():
        return loading.read(anchored(run.data, Path()), registry or Registry(), frame)
