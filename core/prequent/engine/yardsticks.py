"""Further baselines, for data on which the usual two are easy to beat."""

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

import numpy as np

from prequent.contracts.context import Context
from prequent.contracts.plugin import Task
from prequent.engine.driver import inner_backtest
from prequent.engine.folds import Cohort, last_steps, shortest_test
from prequent.engine.scoring import baselines, overall_loss, tuning_metric
from prequent.errors import InputError, PluginError
from prequent.panel import Panel
from prequent.spec.forecaster import Forecaster
from prequent.spec.section import validate

_MOST_SERIES = 200
_MOST_FORECASTS = 50_000
_YEAR = 364 * 86_400e6
"""In microseconds: 52 weeks, so that weekdays line up."""


def yardsticks(
    context: Context, panel: Panel, cohorts: Sequence[Cohort], taken: Container[str]
) -> dict[str, Forecaster]:
    """A constant and a longer season's naive, each if it beats the usual baselines in training."""
    lengths = sum((cohort[0].own for cohort in cohorts), np.zeros_like(panel.lengths))
    lengths = lengths if lengths.any() else cohorts[0][0].pooled
    series = np.flatnonzero(lengths)
    if drawn := [each for each in series.tolist() if panel.names[each] in (context.sample or ())]:
        series = np.array(sorted(drawn, key=panel.names.__getitem__))
    sample = series[:: math.ceil(len(series) / _MOST_SERIES)]
    training = panel.cut(np.where(np.isin(np.arange(len(lengths)), sample), lengths, 0))
    task, metric = context.task, tuning_metric(context)
    test = np.maximum(training.lengths // 2, max(shortest_test(training), 1))

    def loss(spec: Forecaster) -> float:
        try:
            forecasts = int(test.sum()) * len(task.steps) // training.spacing + 1
            folds = last_steps(training, test, _stride(forecasts) * training.spacing)
            outcomes = inner_backtest(spec, training, folds, replace(context, cluster=None))
            return float(f"{overall_loss(metric, outcomes):.12g}")
        except (InputError, PluginError):
            return math.inf

    usual = min(map(loss, baselines(task).values()))
    chosen = {}
    for rivals in _rivals(task, panel):
        losses = [loss(spec) for _, _, spec in rivals]
        if min(losses, default=math.inf) < usual:
            name, meaning, spec = rivals[int(np.argmin(losses))]
            while name in taken:
                name += "_baseline"
            chosen[name] = spec
            context.note(f"{name}, {meaning}, is a baseline too: it did well on the training span.")
    return chosen


def _rivals(task: Task, panel: Panel) -> Iterator[list[tuple[str, str, Forecaster]]]:
    """For each yardstick, the forms that it may take: a name, its meaning and the forecaster."""

    def forecaster(**model: object) -> Forecaster:
        return validate(Forecaster, {"model": model})

    yield [
        ("constant", f"the history's {value}", forecaster(name="naive", value=value))
        for value in ("mean", "median")
    ]
    cycles = list(task.periods[1:])
    if task.season and panel.dated and panel.lengths[0] > 1:
        year = _YEAR / np.median(np.diff(panel.instants[: panel.lengths[0]]))
        if year.is_integer() and task.periods[-1] < year <= task.length / 1.5:
            cycles.append(int(year))
    yield [
        (
            f"seasonal_naive_{cycle}",
            f"the value {cycle:,} steps before",
            forecaster(name="seasonal_naive", period=cycle),
        )
        for cycle in cycles
        if task.horizon
    ]


def _stride(forecasts: int) -> int:
    """The first stride that thins enough and shares no factor with a clock's cycles."""
    stride = math.ceil(forecasts / _MOST_FORECASTS)
    while math.gcd(stride, 2 * 3 * 5 * 7 * 13) > 1:
        stride += 1
    return stride
