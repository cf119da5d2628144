"""The run of one target, bound to its data."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from prequent.contracts.context import Context
from prequent.contracts.histories import Histories
from prequent.contracts.loader import Layout, Request
from prequent.contracts.metric import Metric
from prequent.contracts.plugin import Task
from prequent.contracts.recipe import Recipe
from prequent.contracts.reconciler import Reconciler
from prequent.discovery.part import Part
from prequent.discovery.registry import Registry
from prequent.engine.audience import Audience, observers_of
from prequent.engine.backtest import Scored, backtest_all
from prequent.engine.checks import (
    check_forecaster,
    longest,
    stated,
    task_for,
)
from prequent.engine.context import opened
from prequent.engine.distribution import interval_of
from prequent.engine.explanation import Explanations
from prequent.engine.folds import (
    Cohort,
    Fold,
)
from prequent.engine.holding import Holding
from prequent.engine.journal import Journal
from prequent.engine.remarks import remarks, span_remarks
from prequent.engine.scoring import baselines, ranking
from prequent.engine.yardsticks import yardsticks
from prequent.errors import CancelledError, IncompleteError, InputError, reason, suggest, under
from prequent.events import Event, Note
from prequent.fitted import Fitted
from prequent.panel import Panel
from prequent.partitioned.holding import held
from prequent.partitioned.spreading import Spreading
from prequent.result import Result
from prequent.saving.store import store_in
from prequent.several import labelled
from prequent.spec.forecaster import Forecaster
from prequent.spec.run import Run, anchored
from prequent.spec.section import PluginSpec
from prequent.stages.series import only_fit
from prequent.stages.stage import settled
from prequent.work.cache import Cache
from prequent.work.workers import Workers, cores


class Host(Spreading, total=False):
    """What a host may pass to `backtest`, `fit` and `Study`."""

    registry: Registry | None
    """The plugins to use. Left out: all that are installed."""
    on_event: Callable[[Event], None] | None
    """Called with each event, from the run's threads, one at a time."""
    folder: str | PathLike[str] | None
    """Where jobs are kept, and write large tables. Delete it once the results are safe."""
    resume: bool
    """Whether to reuse the jobs that an earlier run kept in `folder`."""


class _Journal(Journal):
    """Listeners hear which of several targets a note is about."""

    target = ""
    shared: frozenset[Note] | None = None

    def announce(self) -> None:
        if self.shared is not None:
            super()._pass_on(Note("", f"Starting on the target {self.target!r}."))

    def aside(self, text: str) -> None:
        """Tell the listeners something that is no part of the result."""
        with self._lock:
            self._pass_on(Note("", text))

    def _pass_on(self, event: Event) -> None:
        super()._pass_on(
            event if self.shared is None else labelled(event, self.target, self.shared)
        )


class TargetStudy:
    """What `Study` does for each target."""

    def __init__(self, run: Run, frame: pd.DataFrame | None, host: Host) -> None:
        self.run, self._host = run, host
        self._registry = host.get("registry") or Registry()
        self._cache = Cache()
        self._store = store_in(host.get("folder"), host.get("resume", False), self._registry)
        self._audience: Audience | None = None
        self._shared: frozenset[Note] | None = None
        """The notes that the other targets have too. None if there are no others."""
        with run.locating():
            # Names and options come first, since reading the data can take a while.
            self._check(run.expanded, stated(run))
            self._recipe(), observers_of(run, self._registry), self._reconciler(stated(run))
            request = Request(anchored(run.data, Path()), run.reach, self._registry, frame)
            tables = Path(folder, "tables").absolute() if (folder := host.get("folder")) else None
            self._held = held(run, request, self._reading, tables)
        self._notes = self._held.dataset.notes

    @property
    def layout(self) -> Layout:
        return self._held.dataset.layout

    @property
    def task(self) -> Task:
        """The backtest's."""
        with self.run.locating():
            return self._task([cohort[0] for cohort in self._held.cohorts(self.run)])

    def count_origins(self) -> int:
        with self.run.locating():
            return self._held.count_origins(self.run)

    def with_run(self, run: Run) -> TargetStudy:
        found = self.layout.model_dump(include={"time", "frequency", "date_order", "decimal"})
        was, now = (
            found | anchored(each.data, Path()).model_dump(exclude_none=True)
            for each in (self.run, run)
        )
        for key in sorted(was.keys() | now.keys()):
            if was.get(key) != now.get(key):
                raise InputError("The data was read another way. Start a new study.", ("data", key))
        if run.reach != self.run.reach:
            raise InputError("The data was laid out for another horizon.", ("horizon",))
        study = copy.copy(self)
        study.run = run
        return study

    def heard_by(self, audience: Audience) -> TargetStudy:
        study = copy.copy(self)
        study._audience = audience
        return study

    def note(self, text: str, shared: bool = False) -> None:
        self._notes = (*self._notes, text)
        if shared and self._shared is not None:
            self._shared |= {Note("", text)}

    def check(self) -> None:
        self._arranged()

    def check_future(self) -> None:
        with self.run.locating():
            self._held.check_future(self.run)

    def backtest(self) -> Result:
        run, (cohorts, task, metrics) = self.run, self._arranged()
        staged = self._held.staged(run, cohorts, task, metrics, self._reconciler(task))
        panel, origins, specs = staged.panel, staged.origins, baselines(task) | run.expanded
        with self._running(task, specs) as (context, journal):
            for note in span_remarks(run, panel, staged.untested):
                journal(note)
            sticks = yardsticks(context, self._panel(), cohorts, specs)
            ended = backtest_all(specs | sticks, staged.ground, context, journal, run.seeds[1:])
            scored = {name: each for name, each in ended.items() if isinstance(each, Scored)}
            errors = {name: each for name, each in ended.items() if not isinstance(each, Scored)}
            for each in scored.values():
                for label, score in each.scores.items():
                    if score.reason:
                        journal(Note("", f"{label}: {score.reason}"))
            later = replace(context.muted(), workers=Workers(1), cluster=None)
            result = Result(
                id=journal.id,
                run=run,
                resolved=self._resolved(task, metrics, scored),
                task=task,
                outcomes={name: each.outcomes for name, each in scored.items()},
                notes=journal.notes,
                failures={name: reason(error) for name, error in errors.items()},
                fallbacks=list(journal.fallbacks.values()),
                epochs=list(journal.epochs),
                trials=list(journal.trials),
                seconds={name: each.seconds for name, each in scored.items()},
                recipe=self._recipe(),
                yardsticks=[name for name in sticks if name in scored],
                _scores={name: each.scores for name, each in scored.items()},
                _metrics=metrics,
                _repeats={name: each.repeats for name, each in scored.items() if each.repeats},
                partitioned=staged.partitioned,
                _tallies={name: each.tally for name, each in scored.items() if each.tally},
                _panel=panel,
                _origins=origins,
                _explanations=Explanations(
                    {name: each.member for name, each in scored.items()},
                    Histories.at(panel, origins, later),
                ),
            )
            journal.scores = result.scores
            if errors:
                cancelled = any(isinstance(error, CancelledError) for error in errors.values())
                reasons = " ".join(f"{name}: {why}" for name, why in result.failures.items())
                raise (CancelledError if cancelled else IncompleteError)(
                    f"{len(errors)} of {len(ended)} forecasters did not finish. {reasons}",
                    result if "naive" in scored else None,
                ) from next(iter(errors.values()))
        return result

    def fit(self, forecaster: str | None = None) -> Fitted:
        return self.fitting(forecaster)()

    def fitting(self, forecaster: str | None) -> Callable[[], Fitted]:
        """Refuse now what cannot be fitted, and train when called."""
        run, panel = self.run, self._panel()
        fold = Fold.everything(panel)
        with run.locating():
            task = self._task([fold])
            name, spec = self._chosen(forecaster, baselines(task) | run.expanded)
            self._check({name: spec}, task, (panel, fold))
        return partial(self._fit, name, spec, task)

    def _fit(self, name: str, spec: Forecaster, task: Task) -> Fitted:
        run, registry = self.run, self._registry
        with (
            run.locating(),
            self._running(task, {name: spec}) as (context, journal),
            under("forecasters", name),
        ):
            interval, context = interval_of(spec, task, registry), replace(context, forecaster=name)
            trained = self._held.fit(run, spec, context, self._reconciler(task))
            journal.sum_up(name)
        # `end` bounded the training data, and would hide all newer data.
        data = run.data.model_copy(update={"path": None, "end": None})
        member, state, coherence, ends, facts, profile = trained
        given = (ends, facts, registry, self._held.dataset, tuple(journal.notes), profile)
        return Fitted(name, data, self.layout, member, interval, state, coherence, *given)

    def _task(self, folds: Sequence[Fold]) -> Task:
        return task_for(self.run, self._panel(), folds, self._held.sample)

    def _panel(self) -> Panel:
        with self.run.locating():
            return self._held.panel(self.run)

    def _reconciler(self, task: Task) -> Part[Reconciler] | None:
        if not (spec := self.run.reconciler):
            return None
        part: Part[Reconciler] = Part.build(self._registry, Reconciler, spec, "reconcile")
        return part.prepared(task)

    def _recipe(self) -> Recipe | None:
        with under("recipe"):
            return self._registry.build(Recipe, self.run.recipe) if self.run.recipe else None

    def _arranged(self) -> tuple[list[Cohort], Task, list[Part[Metric]]]:
        run, panel = self.run, self._panel()
        with run.locating():
            cohorts = self._held.cohorts(run)
            self._held.check_size(run, cohorts)
            firsts = [cohort[0] for cohort in cohorts]
            task, fold = self._task(firsts), longest(firsts)
            metrics = ranking(run.metrics, task, self._registry)
            self._check(baselines(task) | run.expanded, task, (panel, fold))
        return cohorts, task, metrics

    def _chosen(self, name: str | None, specs: Mapping[str, Forecaster]) -> tuple[str, Forecaster]:
        if name is None and len(self.run.expanded) == 1:
            (name,) = self.run.expanded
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

    def _check(
        self, specs: Mapping[str, Forecaster], task: Task, data: tuple[Panel, Fold] | None = None
    ) -> None:
        for name, spec in specs.items():
            with under("forecasters", name):
                check_forecaster(spec, task, self._registry, data)

    def _resolved(
        self, task: Task, metrics: list[Part[Metric]], scored: Mapping[str, Scored]
    ) -> Run:
        forecasters = self.run.expanded
        for name in forecasters.keys() & scored.keys():
            members = scored[name].member.state
            if fit := only_fit(members):
                keys = {**settled(fit), "pool": None in members}
                forecasters[name] = forecasters[name].model_copy(update=keys)
        found: dict[str, Any] = {
            "data": self.run.data.model_copy(
                update=self.layout.model_dump(include={"time", "frequency"})
            ),
            "season": task.season or 1,
            "forecasters": forecasters,
            "metrics": tuple(metric.spec for metric in metrics),
        }
        return self.run.model_copy(update=found)

    def _opened(
        self, task: Task, journal: Journal, metric: PluginSpec | None = None
    ) -> AbstractContextManager[Context]:
        return opened(
            task,
            self._registry,
            self._cache,
            journal,
            seed=self.run.first_seed,
            metric=metric,
            workers=max(self._host.get("workers") or cores(), 1),
            cancel=self._host.get("cancel"),
            executor=self._host.get("executor"),
            store=self._store,
        )

    def _reading(self) -> AbstractContextManager[Context]:
        return self._opened(stated(self.run), Journal(self._registry, self._host.get("on_event")))

    @contextmanager
    def _running(
        self, task: Task, specs: Mapping[str, Forecaster]
    ) -> Iterator[tuple[Context, Journal]]:
        host, run, registry = self._host, self.run, self._registry
        with run.locating():
            observers = self._audience.listeners(task) if self._audience else []
            metric = ranking(run.metrics, task, registry)[0].spec
        journal = _Journal(registry, host.get("on_event"), observers)
        journal.target, journal.shared = run.data.target, self._shared
        with (
            journal.running(run.model_dump(mode="json")),
            self._opened(task, journal, metric) as context,
        ):
            journal.announce()
            for text in self._notes:
                journal(Note("", text))
            table = self._held
            for note in remarks(run, table.read, task, specs, registry, type(table) is not Holding):
                journal(note)
            try:
                yield replace(context, sample=table.sample), journal
            finally:
                if self._store and (count := self._store.count_reused()):
                    journal.aside(f"Reused {count:,} finished job{'s' * (count > 1)}.")


def introduce(studies: Sequence[TargetStudy]) -> None:
    """Give the studies of a run's several targets what they share."""
    common = set.intersection(*({*each._notes} for each in studies))
    ends = {
        each.run.data.target: (read := each._held.read).times[read.ends - 1].max()
        for each in studies
    }
    for study in studies:
        study._cache = studies[0]._cache
        study._shared = frozenset(Note("", text) for text in common)
        if len({*ends.values()}) > 1 and study.run.horizon:
            listed = ", ".join(f"{target!r} at {end}" for target, end in ends.items())
            study.note(f"Each target is forecast from its own last reading: {listed}.", True)
