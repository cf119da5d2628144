"""Forecast arrays as the long tables that users get."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.contracts.metric import Outcomes
from prequent.contracts.plugin import Task
from prequent.panel import Panel

_OWN_COLUMNS = ("origin", "step", "time", "question", "actual", "forecast", "lookahead", "fallback")


def forecast_table(
    forecaster: str, panel: Panel, origins: Ints, outcomes: Outcomes, task: Task
) -> pd.DataFrame:
    """`forecaster, series, step, time, forecast`, then `lo_80, hi_80, q0.5` or `probability`."""
    steps = np.array(task.steps)
    columns = {
        **_labels(forecaster, panel, origins.repeat(len(steps))),
        "step": np.tile(steps, len(origins)),
        "time": panel.times.array.take((origins[:, None] + steps).ravel()),
        "forecast": outcomes.forecast.flatten(),
        **_spread(outcomes.quantiles, task),
    }
    if outcomes.probability is not None:
        columns["probability"] = outcomes.probability.flatten()
    return with_keys(pd.DataFrame(columns, copy=False), panel)


def answer_table(
    forecaster: str, panel: Panel, origins: Ints, outcomes: Outcomes, task: Task
) -> pd.DataFrame:
    """`forecaster, series, origin, question, actual, forecast`, the quantiles, `fallback`."""
    answers = outcomes.answers.values()
    rows = origins.repeat(len(answers))
    quantiles = {p: np.column_stack([a.quantiles[p] for a in answers]) for p in task.probabilities}
    columns = {
        **_labels(forecaster, panel, rows),
        "origin": panel.times.array.take(rows),
        "question": np.tile(list(outcomes.answers), len(origins)),
        "actual": np.column_stack([each.actual for each in answers]).ravel(),
        "forecast": np.column_stack([each.forecast for each in answers]).ravel(),
        **_spread(quantiles, task),
        "fallback": outcomes.fallback.repeat(len(answers)),
    }
    return with_keys(pd.DataFrame(columns, copy=False), panel)


def with_keys(table: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """After `series`, the columns that name it, if several do. A name in use gets `_key`."""
    taken = {*table.columns, *_OWN_COLUMNS}
    for at, (key, values) in enumerate(panel.keys.items(), 2):
        table.insert(at, f"{key}_key" if key in taken else key, table["series"].map(values))
    return table


def _labels(forecaster: str, panel: Panel, rows: Ints) -> dict[str, Any]:
    names, series = pd.array([forecaster, *panel.names], dtype="str"), panel.series_of(rows)
    return {"forecaster": names.take(np.zeros_like(series)), "series": names.take(series + 1)}


def _spread(quantiles: Mapping[float, Floats], task: Task) -> dict[str, Floats]:
    columns: dict[str, Floats] = {}
    for level, (low, high) in task.bounds(quantiles).items():
        columns |= {f"lo_{level:g}": low.flatten(), f"hi_{level:g}": high.flatten()}
    return columns | {f"q{each:g}": quantiles[each].flatten() for each in task.quantiles}
