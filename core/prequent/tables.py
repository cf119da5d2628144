"""Forecast arrays as the long tables that users get."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.contracts.metric import Metric, Outcomes
from prequent.contracts.plugin import Task
from prequent.discovery.part import Part
from prequent.engine.scoring import all_scores, scores_by_series
from prequent.panel import Panel
from prequent.spec.data import Data

_OWN_COLUMNS = (
    *("forecaster", "series", "origin", "step", "time", "question", "actual", "forecast"),
    *("probability", "lookahead", "fallback"),
)
_ROWS_AT_ONCE = 500_000
_BACKTEST_ONLY = ("origin", "actual", "lookahead")


def forecast_table(
    forecaster: str,
    panel: Panel,
    origins: Ints,
    outcomes: Outcomes,
    task: Task,
    lookahead: bool | None = None,
) -> pd.DataFrame:
    """A row for each origin and step. `lookahead` is None for a live forecast."""
    steps, chance = np.array(task.steps), outcomes.probability
    columns = {
        "step": np.tile(steps, len(origins)),
        "time": panel.times.array.take((origins[:, None] + steps).ravel()),
        "actual": outcomes.actual.flatten(),
        "forecast": outcomes.forecast.flatten(),
        **_spread(outcomes.quantiles, task),
        **({} if chance is None else {"probability": chance.flatten()}),
    }
    return _table(forecaster, panel, origins, outcomes, columns, lookahead)


def forecast_tables(
    forecaster: str, panel: Panel, origins: Ints, outcomes: Outcomes, task: Task, lookahead: bool
) -> Iterator[pd.DataFrame]:
    """A backtest's table, in pieces."""
    size = max(1, _ROWS_AT_ONCE // len(task.steps))
    for rows in (slice(first, first + size) for first in range(0, len(origins), size)):
        yield forecast_table(
            forecaster, panel, origins[rows], outcomes.select(rows), task, lookahead
        )


def series_table(
    forecaster: str,
    panel: Panel,
    outcomes: Outcomes,
    metrics: Sequence[Part[Metric]],
    lookahead: bool,
) -> pd.DataFrame:
    """A row for each series and score."""
    named = all_scores(metrics, outcomes, scores_by_series)
    series, firsts = np.unique(outcomes.series, return_index=True)
    naive = (~np.isnan(outcomes.actual)).sum(axis=1) * outcomes.fallback
    names = pd.Index(outcomes.names).take(series.repeat(len(named)))
    columns = {
        "metric": pd.Index(named).take(np.tile(np.arange(len(named)), len(series))),
        "value": np.column_stack([each.steps for each in named.values()]).ravel(),
        "n": np.column_stack([each.counts for each in named.values()]).ravel(),
        "lookahead": lookahead,
        "fallback": np.add.reduceat(naive, firsts).repeat(len(named)),
    }
    keys = key_columns(names, panel, columns)
    return pd.DataFrame({"forecaster": forecaster, "series": names, **keys, **columns})


def with_columns(table: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """A column that names series gives way to one of these, and gets `_key`."""
    return table.rename(columns={name: f"{name}_key" for name in columns}).assign(**columns)


def answer_table(
    forecaster: str,
    panel: Panel,
    origins: Ints,
    outcomes: Outcomes,
    task: Task,
    lookahead: bool | None = None,
) -> pd.DataFrame:
    """A row for each origin and question. `lookahead` is None for live answers."""
    answers = outcomes.answers.values()
    quantiles = {p: np.column_stack([a.quantiles[p] for a in answers]) for p in task.probabilities}
    columns = {
        "question": np.tile(list(outcomes.answers), len(origins)),
        "actual": np.column_stack([each.actual for each in answers]).ravel(),
        "forecast": np.column_stack([each.forecast for each in answers]).ravel(),
        **_spread(quantiles, task),
    }
    return _table(forecaster, panel, origins, outcomes, columns, lookahead)


def key_columns(series: Any, panel: Panel, taken: Container[str] = ()) -> dict[str, Any]:
    """The columns that name each series, if several do. A name in use gets `_key`."""
    return {
        f"{key}_key" if key in _OWN_COLUMNS or key in taken else key: pd.Series(series).map(values)
        for key, values in panel.keys.items()
    }


def stacked(data: Data, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A table for each target as one, led by a `target` column if `data` has several."""
    if len(data.targets) == 1:
        return tables[data.target]
    named = {name: each.rename(columns={"target": "target_key"}) for name, each in tables.items()}
    filled = {name: each for name, each in named.items() if len(each)} or named
    return pd.concat(filled, names=["target"]).reset_index("target").reset_index(drop=True)


def _table(
    forecaster: str,
    panel: Panel,
    origins: Ints,
    outcomes: Outcomes,
    middle: Mapping[str, Any],
    lookahead: bool | None,
) -> pd.DataFrame:
    each = len(middle["forecast"]) // len(origins)
    names = pd.array([forecaster, *panel.names], dtype="str")
    series = names.take(panel.series_of(origins).repeat(each) + 1)
    columns = {
        "forecaster": names.take(np.zeros(len(series), np.int64)),
        "series": series,
        **key_columns(series, panel, middle),
        "origin": panel.times.array.take(origins.repeat(each)),
        **middle,
        "lookahead": lookahead,
        "fallback": outcomes.fallback.repeat(each),
    }
    left_out = _BACKTEST_ONLY if lookahead is None else ()
    return pd.DataFrame({k: v for k, v in columns.items() if k not in left_out}, copy=False)


def _spread(quantiles: Mapping[float, Floats], task: Task) -> dict[str, Floats]:
    columns: dict[str, Floats] = {}
    for level, (low, high) in task.bounds(quantiles).items():
        columns |= {f"lo_{level:g}": low.flatten(), f"hi_{level:g}": high.flatten()}
    return columns | {f"q{each:g}": quantiles[each].flatten() for each in task.quantiles}
