"""What the page holds, in order."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from prequent import PrequentError, listing
from prequent_report import tables
from prequent_report.charts import columns, fits, forecasts, scores
from prequent_report.drawing import POINTS, Chart, spread
from prequent_report.view import MAX_SERIES, View, metric_title
from prequent_verify import Verdict

_BACKTEST_POINTS = 90_000
"""Shared by all the variants of that figure. At 21 bytes a point, this bounds the page's size."""
_FEWEST_ORIGINS = 8
_METRICS = 10
_EXPLAINED = 4
_TUNED = 6
_NOTES = 200


@dataclass(frozen=True)
class Figure:
    """One place on the page, with a chart for each combination of its menus' options."""

    menus: Mapping[str, list[str]]
    charts: Mapping[tuple[str, ...], Chart]


@dataclass(frozen=True)
class Notes:
    """Lines of text, each with the forecaster that it is about, or with none."""

    lines: Sequence[tuple[str, str]]


Block: TypeAlias = Figure | tables.Table | Notes | str


def sections(view: View, verdict: Verdict, forecast: pd.DataFrame | None) -> dict[str, list[Block]]:
    """Blocks by title, for the sections that apply."""
    explained, unexplained = _explained(view)
    metrics = {metric_title(label): label for label in view.metrics[:_METRICS]}
    decays = {metric_title(label): label for label in scores.DECAYS}
    tuned = [name for name in view.drawn if fits.search(view, name)]
    loss_rows = {"training": False, "held out": True}
    distinct = partial(_distinct, view, explained)
    everything: dict[str, list[Block | None]] = {
        "Ranking": [tables.ranking(view, verdict), _figure(partial(scores.ranking, view))],
        "Forecast": _forecast(view, forecast),
        "Forecasts against actuals": _backtest(view),
        "Error by step": [
            _figure(partial(scores.error, view), Metric=metrics),
            _figure(partial(scores.decay, view), Metric=decays),
            tables.by_step(view, verdict),
        ],
        "Components": [_each(view, fits.components, distinct("decomposer", "transforms"))],
        "Cleaning": [_each(view, fits.cleaning, distinct("transforms"))],
        "The data": [
            _some(len(view.shown), len(view.outcomes.names)),
            _figure(partial(columns.history, view), Series=_named(view.shown)),
            tables.statistics(view),
            _figure(partial(columns.correlation, view)),
            _figure(partial(columns.features, view)),
        ],
        "Loss curves": [_figure(partial(fits.losses, view), Rows=loss_rows)],
        "Tuning": [
            _each(view, fits.trials, tuned[:_TUNED]),
            *(tables.best_trials(view, name) for name in tuned),
        ],
        "Confusion matrix": [_each(view, scores.confusion, _leader_first(view, view.drawn))],
        "What each input contributes": [_each(view, fits.contributions, explained)],
        "Filled, removed or inferred": _notes(view, unexplained),
        "Beside the published study": _study(view),
    }
    kept = {title: [each for each in blocks if each] for title, blocks in everything.items()}
    return {title: blocks for title, blocks in kept.items() if blocks}


def _figure(draw: Callable[..., Chart | None], **menus: Mapping[str, Any]) -> Figure | None:
    """Each menu maps its options to the values of one of `draw`'s arguments."""
    charts = {}
    for choice in itertools.product(*(options.items() for options in menus.values())):
        if chart := draw(*(value for _, value in choice)):
            charts[tuple(option for option, _ in choice)] = chart
    offered = [list(dict.fromkeys(options)) for options in zip(*charts, strict=True)]
    return Figure(dict(zip(menus, offered, strict=True)), charts) if charts else None


def _each(view: View, draw: Callable[[View, str], Chart | None], names: list[str]) -> Figure | None:
    return _figure(partial(draw, view), Forecaster={view.label(name): name for name in names})


def _named(names: list[str]) -> dict[str, str]:
    return {name: name for name in names}


def _leader_first(view: View, names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: name != view.leader)


def _forecast(view: View, frame: pd.DataFrame | None) -> list[Block | None]:
    if frame is None or frame.empty:
        return []
    known = set(view.outcomes.names)
    names = [name for name in frame["series"].unique() if name in known]
    series = [name for name in view.shown if name in names]
    series = series or [names[place] for place in spread(len(names), MAX_SERIES)]
    return [
        _stood_in(frame),
        _some(len(series), len(names)),
        _figure(partial(forecasts.forecast, view, frame), Series=_named(series)),
        _coverage(view, frame["forecaster"].iloc[0]),
        tables.forecast(view, frame, series),
    ]


def _stood_in(frame: pd.DataFrame) -> str | None:
    lacking = frame.loc[frame["fallback"], "series"].unique() if "fallback" in frame else []
    if not len(lacking):
        return None
    return (
        f"{frame['forecaster'].iloc[0]} gave no forecast for {len(lacking):,} of "
        f"{frame['series'].nunique():,} series, so the naive forecast stands in: "
        f"{listing(lacking)}."
    )


def _some(shown: int, count: int) -> str | None:
    return f"The menu offers {shown} of the {count:,} series." if shown < count else None


def _coverage(view: View, name: str) -> str | None:
    if (outcomes := view.result.outcomes.get(name)) is None:
        return None
    held = []
    for level, (low, high) in outcomes.bounds.items():
        if count := (~np.isnan(outcomes.actual + low + high)).sum():
            inside = ((low <= outcomes.actual) & (outcomes.actual <= high)).sum()
            held.append(f"the {level:g}% interval held {inside / count:.1%}")
    return f"Of the readings in the test, {' and '.join(held)}." if held else None


def _backtest(view: View) -> list[Block | None]:
    series, steps = _named([name for name in view.shown if name in view.tested]), view.task.steps
    origins = [rows.stop - rows.start for rows in map(view.rows, series)]
    some = _some(len(series), len(view.tested))
    some = some and f"{some} The scores cover them all."

    def points(variants: int) -> int:
        return min(POINTS, _BACKTEST_POINTS // (variants * len(series) * (len(view.drawn) + 1)))

    if max(origins) < min(_FEWEST_ORIGINS, len(steps)):
        draw = partial(forecasts.last_origin, view, points=points(1))
        return [some, _figure(draw, Series=series)]
    ahead = {f"{steps[i]:,}": steps[i] for i in spread(len(steps), 3 if len(series) > 2 else 6)}
    spans = {"whole test": False}
    if max(origins) > forecasts.LATEST and not view.direction:
        # A close-up shows whether forecasts lag. Estimates of the present cannot.
        close = {f"latest {forecasts.LATEST}": True}
        spans = close | spans if view.task.horizon else spans | close
    draw = partial(forecasts.backtest, view, points=points(len(ahead) * len(spans)))
    return [some, _figure(draw, **{"Series": series, "Steps ahead": ahead, "Span": spans})]


def _distinct(view: View, names: list[str], *stages: str) -> list[str]:
    """The first of `names` for each way of setting up `stages`: the others would look the same."""
    firsts: dict[str, str] = {}
    for name in names:
        spec = view.result.run.forecasters.get(name)
        setup = [getattr(spec, stage, None) or None for stage in stages]
        firsts.setdefault(repr([setup, any(setup) and name in view.lookahead]), name)
    # One that has the first stage comes before one that merely fills gaps.
    specs = view.result.run.forecasters
    ordered = sorted(firsts.values(), key=lambda n: not getattr(specs.get(n), stages[0], None))
    return ordered[:_EXPLAINED]


def _explained(view: View) -> tuple[list[str], list[tuple[str, str]]]:
    """The few forecasters to look inside, since that means forecasting again; and what failed."""
    names = [name for name in view.names if name not in view.result.baselines] or [view.leader]
    wanted = {
        *names[:_EXPLAINED],
        *_distinct(view, names, "decomposer"),
        *_distinct(view, names, "transforms"),
    }
    explained, failures = [], []
    for name in filter(wanted.__contains__, names):
        try:
            view.explanation(name)
        except PrequentError as error:
            failures.append((name, f"The report could not look inside it. {error}"))
        else:
            explained.append(name)
    return explained, failures


def _notes(view: View, more: list[tuple[str, str]]) -> list[Block | None]:
    places = {name: place for place, name in enumerate(["", *view.names])}
    lines = [*((note.forecaster, note.text) for note in view.result.notes), *more]
    lines.sort(key=lambda line: places.get(line[0], len(places)))
    left = f"{len(lines) - _NOTES:,} more notes are left out." if len(lines) > _NOTES else None
    return [Notes(lines[:_NOTES]), left] if lines else []


def _study(view: View) -> list[Block | None]:
    recipe = view.result.recipe
    return [recipe.citation, recipe.caveat, tables.published(view)] if recipe else []
