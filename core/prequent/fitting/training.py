"""Fitting a forecaster on a fold and forecasting the fold's origins, here or on a cluster."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from prequent.arrays import Ints
from prequent.backtesting.folds import Fold
from prequent.contracts.plugin import Task
from prequent.data.panel import Panel
from prequent.discovery.registry import Registry
from prequent.errors import InputError, PluginError
from prequent.events import Event
from prequent.fitting.pipeline import MakeContext, Pipeline
from prequent.fitting.plan import Plan
from prequent.fitting.session import Session
from prequent.fitting.trained import Attempt, Failure, Trained
from prequent.spec.run import baseline
from prequent.work.cluster import Shared
from prequent.work.workers import Workers

SERIES_PER_TASK = 32

Outcome = tuple[Trained, Attempt]


def train_on_all(session: Session, plan: Plan, panel: Panel, make_context: MakeContext) -> Trained:
    trained, _ = train(session, plan, panel, Fold.everything(panel), make_context)
    if not trained.shared and not trained.own:
        raise next(iter(trained.unfitted.values()))
    return trained


def train(
    session: Session, plan: Plan, panel: Panel, fold: Fold, make_context: MakeContext
) -> Outcome:
    """The fitted forecaster, and its attempt at the fold's origins."""
    naive = Plan.build(baseline("naive"), plan.task, session.registry)
    fallback = Pipeline.fit(session.muted(), naive, panel, fold.pooled, make_context)
    job = _Job(plan, fallback, make_context)
    tasks: list[Callable[[Session, Panel], Outcome]] = [
        partial(job.pooled, fold.pooled, fold.origins)
    ]
    if not plan.pooled:
        series = np.union1d(np.flatnonzero(fold.own), panel.series_of(fold.origins))
        groups = np.split(series, range(SERIES_PER_TASK, len(series), SERIES_PER_TASK))
        edges = np.searchsorted(fold.origins, [panel.starts[group[0]] for group in groups[1:]])
        tasks = [
            partial(job.apart, group, fold.own[group], origins)
            for group, origins in zip(groups, np.split(fold.origins, edges), strict=True)
        ]
    outcomes = session.workers.map(partial(_dispatch, session, panel, plan.composite), tasks)
    trained = replace(
        outcomes[0][0],
        own={name: fit for each, _ in outcomes for name, fit in each.own.items()},
        unfitted={name: why for each, _ in outcomes for name, why in each.unfitted.items()},
    )
    attempt = Attempt(
        np.concatenate([each.forecasts for _, each in outcomes]),
        {name: why for _, each in outcomes for name, why in each.failures.items()},
    )
    return trained, attempt


@dataclass(frozen=True)
class _Job:
    """The pure tasks that a fold breaks into."""

    plan: Plan
    fallback: Pipeline
    make_context: MakeContext

    def pooled(self, lengths: Ints, origins: Ints, session: Session, panel: Panel) -> Outcome:
        try:
            pipeline = Pipeline.fit(session, self.plan, panel, lengths, self.make_context)
            trained = Trained(self.fallback, shared=pipeline)
        except InputError as error:
            # One fold may have too little to train on while the folds of later series have enough.
            trained = Trained(self.fallback, unfitted=dict.fromkeys(panel.names, error))
        return trained, trained.attempt(session, panel, origins)

    def apart(
        self, group: Ints, lengths: Ints, origins: Ints, session: Session, panel: Panel
    ) -> Outcome:
        def fit(place: int) -> Pipeline | Failure:
            alone = panel.only(int(group[place]))
            own = session.within(alone.names[0]) if len(panel.names) > 1 else session
            try:
                return Pipeline.fit(own, self.plan, alone, lengths[[place]], self.make_context)
            except (InputError, PluginError) as error:
                return error

        places = np.flatnonzero(lengths).tolist()
        names = [panel.names[group[place]] for place in places]
        fits = dict(zip(names, session.workers.map(fit, places), strict=True))
        trained = Trained(
            self.fallback,
            own={name: each for name, each in fits.items() if isinstance(each, Pipeline)},
            unfitted={name: each for name, each in fits.items() if not isinstance(each, Pipeline)},
        )
        return trained, trained.attempt(session, panel, origins)


def _dispatch(
    session: Session, panel: Panel, local: bool, task: Callable[[Session, Panel], Outcome]
) -> Outcome:
    if session.cluster is None or local:
        return task(session, panel)
    labels = (session.forecaster, session.part)
    remote = partial(_on_worker, task, session.task, session.registry, session.seed, labels)
    outcome, events = session.cluster.run(remote, panel, session.cache, session.workers)
    for event in events:
        session.emit(event)
    return outcome


def _on_worker(
    work: Callable[[Session, Panel], Outcome],
    task: Task,
    registry: Registry,
    seed: int,
    labels: tuple[str, str],
    shared: Shared,
) -> tuple[Outcome, list[Event]]:
    events: list[Event] = []
    session = Session(task, registry, Workers(1), shared.cache, seed, emit=events.append)
    session = replace(session, forecaster=labels[0], part=labels[1])
    return work(session, shared.panel), events
