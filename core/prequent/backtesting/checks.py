"""Refusing, before any training, what a run cannot do with its data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prequent.backtesting.folds import Cohort, Fold, count_origins
from prequent.backtesting.tuning import build_tuner, tuning_folds
from prequent.contracts.plugin import Task
from prequent.data.panel import Panel
from prequent.discovery.registry import Registry
from prequent.errors import InputError, under
from prequent.fitting.plan import Plan, typical
from prequent.spec.run import Run

SEASONS_NEEDED = 1.5
MAX_FORECASTS = 200_000_000
"""Origins times steps, for each forecaster."""


def task_for(run: Run, panel: Panel, fold: Fold) -> Task:
    """The run's task, with the seasons that the fold's training span can hold."""
    length = typical(fold.pooled)
    # Half a season more than one is enough to score the seasonal baseline; longer cycles need two.
    periods = tuple(
        period
        for place, period in enumerate(panel.periods)
        if (2 if place else SEASONS_NEEDED) * period <= length
    )
    if run.season is not None:
        longer = (each for each in periods if each > run.season and each % run.season == 0)
        periods = (run.season, *longer) if run.season > 1 else ()
        if run.season > fold.pooled.max():
            raise InputError(
                f"A season of {run.season:,} steps is longer than the training span of "
                f"{fold.pooled.max():,}. Shorten it, or set it to 1 for none.",
                ("season",),
            )
    target, past, known = panel.columns[0], panel.columns[1:], panel.known_columns
    if not (run.horizon or past or known or panel.calendar.size or panel.static.size):
        problem = "Horizon 0 estimates the target from other columns. Name some under `data.past`."
        raise InputError(problem, ("horizon",))
    return Task(run.horizon, length, run.predict, periods, past, known, run.levels, target)


def check_size(cohorts: Sequence[Cohort], horizon: int) -> None:
    count = count_origins(cohorts) * horizon
    if count > MAX_FORECASTS:
        raise InputError(
            f"This backtest makes {count:,} forecasts with each forecaster; the limit is "
            f"{MAX_FORECASTS:,}. Raise `stride`, or shorten `test`.",
            ("backtest",),
        )


def check_options(plan: Plan, registry: Registry) -> None:
    """Check the plugins that a plan builds only once it fits: its tuner's and its members'."""
    if plan.spec.tune:
        build_tuner(plan, registry)
    for index, each in enumerate(plan.members(registry)):
        with under("model", "members", index):
            check_options(each, registry)


def check_fit(plan: Plan, panel: Panel, fold: Fold, registry: Registry) -> None:
    """Check that a forecaster suits the fold's training span."""
    lengths = fold.pooled if plan.pooled else fold.own
    if not lengths.any():
        raise InputError(
            "It fits a model to each series, so it cannot be tested on series that it was not "
            "trained on. Use `test` instead of `test_series`, or a pooled model.",
            ("model",),
        )
    prepared = plan.prepared(lengths if plan.pooled else lengths.max(keepdims=True))
    if plan.spec.tune:
        tuning_folds(panel.cut(fold.pooled), build_tuner(prepared, registry).plugin.folds)
    for index, each in enumerate(prepared.members(registry)):
        with under("model", "members", index):
            check_fit(each, panel, replace(fold, own=lengths), registry)


def check_future(panel: Panel) -> None:
    """A live forecast needs every `known` value over its horizon."""
    rows = (panel.ends[:, None] + np.arange(panel.horizon)).ravel()
    lacking = np.argwhere(np.isnan(panel.known[rows]))
    if len(lacking):
        row, column = rows[lacking[0, 0]], lacking[0, 1]
        series = panel.names[panel.series_of(row)]
        where = f" in the series {series!r}" if len(panel.names) > 1 else ""
        raise InputError(
            f"The column {panel.known_columns[column]!r} has no value for {panel.times[row]}"
            f"{where}. Add rows after the last target value that give it over the whole horizon "
            f"of {panel.horizon:,}.",
            ("data", "known"),
        )
