"""Refusing, before any training, what a run cannot do with its data."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from prequent.contracts.plugin import Plugins, Question, Task
from prequent.engine.distribution import asking, interval_of
from prequent.engine.folds import Fold
from prequent.engine.limits import floored, shown
from prequent.engine.tuning import build_tuner, tuning_folds
from prequent.errors import InputError, under
from prequent.panel import Panel, ranges
from prequent.spec.forecaster import Forecaster, member
from prequent.spec.run import Run
from prequent.stages.build import build, composite
from prequent.stages.series import Pooled, for_lengths
from prequent.stages.stage import leaf_of

SEASONS_NEEDED = 1.5
MAX_FORECASTS = 200_000_000
"""Origins times steps, for each forecaster."""


def stated(run: Run) -> Task:
    """The task as far as the run alone settles it."""
    questions = tuple(
        Question(name, *asked.model_dump(exclude_none=True).popitem())  # type: ignore[arg-type]
        for name, asked in run.questions.items()
    )
    task = Task(run.reach, 0, run.predict, levels=run.levels, quantiles=run.quantiles)
    task = replace(task, gap=run.gap, issue=run.issue, reconciled=bool(run.reconciler))
    return replace(task, questions=questions, range=run.data.range, stride=run.backtest.stride)


def longest(folds: Sequence[Fold]) -> Fold:
    return max(folds, key=lambda each: each.own.max())


def task_for(run: Run, panel: Panel, folds: Sequence[Fold], sample: Container[str] | None) -> Task:
    """The run's task, with the seasons that the longest training span of the folds can hold."""
    fold = longest(folds)
    drawn = fold.pooled if sample is None else fold.pooled * [n in sample for n in panel.names]
    drawn = drawn if drawn.any() else fold.pooled
    task = replace(for_lengths(stated(run), drawn), longest=int(fold.pooled.max()))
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
    stride = -(-task.stride // panel.spacing) * panel.spacing
    parts = len(panel.names) - len(panel.totals)
    readings = panel.values[ranges(panel.starts[:parts], drawn[:parts]), 0]
    sparse = bool(run.horizon and 2 * (readings == 0).sum() > (~np.isnan(readings)).sum())
    task = replace(task, range=_range(task, panel, folds), stride=stride, sparse=sparse)
    return replace(
        task, periods=periods, past=past, known=known, target=target, categories=categories
    )


def _range(
    task: Task, panel: Panel, folds: Sequence[Fold]
) -> tuple[float | None, float | None] | None:
    """The stated range, or one that the task settles. None leaves it to each origin."""
    if task.range is None and not task.horizon:
        # No estimate may read the target, so the floor follows from what every fit trains on.
        training = panel.cut(np.min([each.pooled for each in folds], axis=0))
        positive = not (training.values[:, 0] < 0).any()
        return 0.0 if positive and floored(shown(training, training.ends - 1)).any() else None, None
    below = [each.name for each in task.questions if each.kind == "below" and each.value <= 0]
    if task.range is None and below:
        if floored(shown(panel, panel.ends - 1)).any():
            problem = "Forecasts are kept at 0 or above, as the readings are. To allow less, set "
            raise InputError(
                [problem, ("data", "range"), " to [null, null]."], ("questions", below[0])
            )
        return None, None
    return task.range


def check_size(count: int, where: str = "") -> None:
    if count > MAX_FORECASTS:
        raise InputError(
            f"This backtest makes {count:,} forecasts with each forecaster{where}; the limit is "
            f"{MAX_FORECASTS:,}. Raise `stride`, or shorten `test`.",
            ("backtest",),
        )


def check_forecaster(
    spec: Forecaster, task: Task, registry: Plugins, data: tuple[Panel, Fold] | None = None
) -> None:
    """Check the plugins and their options, members' too; with `data`, that they suit the fold."""
    task = asking(interval_of(spec, task, registry), task)
    model = build(spec, task, registry)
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
    option = leaf.model.plugin.listed_in if composite(leaf.model.plugin) else ""
    for index, each in enumerate(getattr(leaf.model.plugin, option, None) or ()):
        with under("model", option, index):
            check_forecaster(
                member(each), replace(task.bare, predict=leaf.task.predict), registry, data
            )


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
