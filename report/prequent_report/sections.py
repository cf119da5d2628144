"""What the page holds, in order."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import pandas as pd

from prequent import InputError, PrequentError, listing
from prequent_report import answers, comparing, fan, panels, tables
from prequent_report.charts import calibration, columns, fans, fits, forecasts, scores
from prequent_report.drawing import POINTS, Chart, spread
from prequent_report.view import MAX_SERIES, View, metric_title
from prequent_verify import Verdict

_BACKTEST_POINTS = 90_000
"""Shared by all the variants of that figure. At 21 bytes a point, this bounds the page's size."""
_FEWEST_ORIGINS = 8
_METRICS = 10
_EXPLAINED = 4
_TUNED = 6
_CALIBRATED = 6
_QUESTIONS = 6
_ANSWER_CHARTS = 16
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


Block: TypeAlias = Figure | tables.Table | panels.Finder | Notes | str


def brief(view: View, verdict: Verdict, forecast: pd.DataFrame | None) -> dict[str, list[Block]]:
    """Tables alone, for a target that the page has no more room for."""
    blocks: list[Block] = [tables.ranking(view, verdict), *comparing.grids(view, verdict)]
    blocks += [panels.levels(view), panels.misses(view)] if view.is_panel else []
    if forecast is not None and len(forecast):
        blocks.append(tables.forecast(view, forecast, view.shown))
    return {"In brief": [*blocks, "Figures are drawn for the first targets only."]}


def sections(
    view: View, verdict: Verdict, forecast: pd.DataFrame | None, live: pd.DataFrame | None
) -> dict[str, list[Block]]:
    """Blocks by title, for the sections that apply. `live` holds the live answers."""
    explained, unexplained = _explained(view)
    metrics = {metric_title(label): label for label in view.metrics[:_METRICS]}
    decays = {metric_title(label): label for label in scores.DECAYS}
    tuned = [name for name in view.drawn if fits.search(view, name)]
    loss_rows = {"training": False, "held out": True}
    distinct = partial(_distinct, view, explained)
    everything: dict[str, list[Block | None]] = {
        **(_panel(view, forecast) if view.is_panel else {}),
        "Ranking": [
            tables.ranking(view, verdict),
            comparing.confidence(verdict) if len(view.result.forecasters) > 1 else None,
            _figure(partial(scores.ranking, view)),
        ],
        "What each varied key contributes": [*comparing.grids(view, verdict)],
        "Forecast": _forecast(view, forecast),
        "Answers": _answers(view, live),
        "Forecasts against actuals": _backtest(view),
        "How the intervals held": _intervals(view),
        "How the chances held": [_each(view, calibration.reliability, _calibrated(view))],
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
        "Skill in direction": [comparing.direction(verdict)],
        "Confusion matrix": [_each(view, scores.confusion, _leader_first(view, view.drawn))],
        "What each input contributes": [_each(view, fits.contributions, explained)],
        "Filled, removed or inferred": _notes(view, unexplained),
        "Beside the published study": _study(view),
    }
    kept = {title: [each for each in blocks if each] for title, blocks in everything.items()}
    return {title: blocks for title, blocks in kept.items() if blocks}


def _panel(view: View, forecast: pd.DataFrame | None) -> dict[str, list[Block | None]]:
    return {
        "Accuracy and bias": [panels.levels(view)],
        "Largest misses": [panels.misses(view)],
        "Find a series": [panels.finder(view, forecast)],
    }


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
    inside, under = [], []
    for band in fan.listed(view.task.levels, view.task.quantiles, tables.BANDS):
        held, scored = band.held(outcomes.actual, outcomes.quantiles)
        if scored.any() and band.low:
            inside.append(f"the {band.name} held {held.sum() / scored.sum():.1%}")
        elif scored.any():
            under.append(f"{band.name}: {held.sum() / scored.sum():.1%}")
    said = [f"Of the readings in the test, {' and '.join(inside)}."] if inside else []
    said += [f"Test readings at or below {'; '.join(under)}."] if under else []
    return " ".join(said) or None


def _answers(view: View, live: pd.DataFrame | None) -> list[Block | None]:
    if not (asked := view.task.questions[:_QUESTIONS]):
        return []
    name = view.result.best if live is None or live.empty else str(live["forecaster"].iloc[0])
    if name not in view.names:
        raise InputError(f"The answers are by {name!r}, which this backtest did not score.")
    tested = [each for each in view.shown if each in view.tested]
    series = [each for each in tested if _origins(view, each) >= _FEWEST_ORIGINS]
    series = series[: _ANSWER_CHARTS // len(asked)]
    blocks: list[Block | None] = []
    for question in asked:
        blocks.append(answers.table(view, name, question.name, live))
        draw = partial(fans.answers, view, name, question.name)
        blocks.append(_figure(draw, Series=_named(series)))
        if question.kind != "total":
            reliability = partial(calibration.reliability, question=question.name)
            blocks.append(_each(view, reliability, _calibrated(view)))
    if len(asked) < len(view.task.questions):
        blocks.append(
            f"The first {len(asked)} of {len(view.task.questions):,} questions are shown."
        )
    return blocks


def _intervals(view: View) -> list[Block | None]:
    if not view.task.probabilities:
        return []
    series, steps = _named([name for name in view.shown if name in view.tested]), view.task.steps
    ahead: dict[str, int | None] = {f"{steps[i]:,}": steps[i] for i in spread(len(steps), 2)}
    if max(_origins(view, each) for each in series) < min(_FEWEST_ORIGINS, len(steps)):
        ahead = {"all": None}
    menus: dict[str, Mapping[str, Any]] = {"Series": series, "Steps ahead": ahead}
    return [
        _figure(partial(fans.backtest, view, view.result.best), **menus),
        _each(view, calibration.by_step, _calibrated(view)),
        _each(view, calibration.by_hour, _calibrated(view)),
    ]


def _calibrated(view: View) -> list[str]:
    """The forecasters whose intervals and chances are drawn, led by the one that forecasts."""
    return sorted(view.names, key=lambda name: name != view.result.best)[:_CALIBRATED]


def _origins(view: View, series: str) -> int:
    rows = view.rows(series)
    return int(rows.stop - rows.start)


def _backtest(view: View) -> list[Block | None]:
    series, steps = _named([name for name in view.shown if name in view.tested]), view.task.steps
    origins = [_origins(view, each) for each in series]
    some = _some(len(series), len(view.tested))
    some = some and f"{some} The scores cover them all."

    def points(variants: int) -> int:
        lines = variants * len(series) * (len(view.drawn) + 1)
        return min(POINTS, _BACKTEST_POINTS // view.sharing // lines)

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
        spec = view.result.forecasters.get(name)
        setup = [getattr(spec, stage, None) or None for stage in stages]
        firsts.setdefault(repr([setup, any(setup) and name in view.lookahead]), name)
    # One that has the first stage comes before one that merely fills gaps.
    specs = view.result.forecasters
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
