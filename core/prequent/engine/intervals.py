"""Having an interval method put bounds on forecasts, in a backtest and live."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.histories import Histories
from prequent.contracts.interval import Interval
from prequent.contracts.metric import Outcomes
from prequent.contracts.plugin import Plugins, State, Task
from prequent.discovery.part import Part
from prequent.errors import PluginError
from prequent.spec.forecaster import Forecaster


def interval_of(spec: Forecaster, task: Task, registry: Plugins) -> Part[Interval] | None:
    interval: Part[Interval] = Part.build(registry, Interval, spec.interval, "interval")
    return interval.prepared(task) if task.levels else None


def bounded(
    interval: Part[Interval],
    states: Iterable[tuple[State, Ints]],
    histories: Histories,
    outcomes: Outcomes,
    wanted: Mask | None = None,
) -> Outcomes:
    """The `wanted` outcomes with their bounds. Each state comes with the series that it serves."""
    levels = histories.task.levels
    bounds: Floats = np.empty((len(levels), 2, *outcomes.forecast.shape))
    for state, series in states:
        chosen = np.isin(outcomes.series, series)
        rows = slice(None) if chosen.all() else chosen
        own = outcomes.select(rows)
        with interval.blamed():
            answer = interval.plugin.bounds(state, histories.select(rows), own)
            found = np.array([answer[level] for level in levels], np.float64)
        if found.shape[1:] != (2, *own.forecast.shape) or (found[:, 0] > found[:, 1]).any():
            raise PluginError(f"{interval} did not return a low and a high for each forecast.")
        bounds[:, :, rows] = found
    pairs = zip(levels, bounds, strict=True)
    outcomes = replace(outcomes, bounds={level: (low, high) for level, (low, high) in pairs})
    outcomes = outcomes if wanted is None else outcomes.select(wanted)
    lacking = [
        f"{np.isnan(low).sum():,} of {low.size:,} forecasts have no {level:g}% interval, "
        f"which takes {interval.plugin.needs(level)}"
        for level, (low, _) in outcomes.bounds.items()
        if np.isnan(low).any()
    ]
    if lacking:
        histories.note(f"{'; '.join(lacking)}.")
    return outcomes
