"""Refusing, before any training, what a run cannot do with its data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prequent.contracts.plugin import Plugins, Task
from prequent.engine.folds import Cohort, Fold
from prequent.engine.intervals import interval_of
from prequent.engine.tuning import build_tuner, tuning_folds
from prequent.errors import InputError, under
from prequent.panel import Panel
from prequent.spec.forecaster import Forecaster, member
from prequent.spec.run import Run
from prequent.stages.build import build, composite
from prequent.stages.series import Pooled, for_lengths
from prequent.stages.stage import leaf_of

SEASONS_NEEDED = 1.5
MAX_FORECASTS = 200_000_000
"""Origins times steps, for each forecaster."""


def task_for(run: Run, panel: Panel, fold: Fold) -> Task:
    """The run's task, with the seasons that the fold's training span can hold."""
    task = for_lengths(Task(run.horizon, 0, run.predict, levels=run.levels), fold.pooled)
    # Half a season more than one is enough to score the seasonal baseline; longer cycles need two.
    periods = tuple(
        period
        for place, period in enumerate(panel.periods)
        if (2 if place else SEASONS_NEEDED) * period <= task.length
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
        problem = "Horizon 0 estimates the target from other columns. Name some under "
        raise InputError([problem, ("data", "past"), "."], ("horizon",))
    categories = tuple(sorted(panel.indicators))
    return replace(
        task, periods=periods, past=past, known=known, target=target, categories=categories
    )


def check_size(cohorts: Sequence[Cohort], horizon: int) -> None:
    count = sum(len(fold.origins) for cohort in cohorts for fold in cohort) * horizon
    if count > MAX_FORECASTS:
        raise InputError(
            f"This backtest makes {count:,} forecasts with each forecaster; the limit is "
            f"{MAX_FORECASTS:,}. Raise `stride`, or shorten `test`.",
            ("backtest",),
        )


def check_forecaster(
    spec: Forecaster, task: Task, registry: Plugins, data: tuple[Panel, Fold] | None = None
) -> None:
    """Check the plugins and their options, members' too; with `data`, that they suit the fold."""
    model = build(spec, task, registry)
    interval_of(spec, task, registry)
    if data:
        panel, fold = data
        lengths = fold.pooled if type(model) is Pooled else fold.own
        if not lengths.any():
            raise InputError(
                "It fits a model to each series, so it cannot be tested on series that it was not "
                "trained on. Use `test` instead of `test_series`, or a pooled model.",
                ("model",),
            )
        task = for_lengths(task, lengths if type(model) is Pooled else lengths.max(keepdims=True))
        model.check(task)
        data = panel, replace(fold, own=lengths)
    if spec.tune:
        folds = build_tuner(spec, task, registry).plugin.folds
        if data:
            tuning_folds(panel.cut(fold.pooled), folds)
    leaf = leaf_of(model)
    members = getattr(leaf.model.plugin, "members", None) if composite(leaf.model.plugin) else None
    for index, each in enumerate(members or ()):
        with under("model", "members", index):
            check_forecaster(member(each), replace(task, predict=leaf.task.predict), registry, data)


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
