"""The report's tables, as text that the template escapes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prequent import Floats
from prequent_report import fan
from prequent_report.charts.fits import search
from prequent_report.drawing import moments, number
from prequent_report.view import MARK, View, metric_title
from prequent_verify import Verdict, beside_published, fallback_share

BANDS = 5
"""The most levels in a table, and the most quantiles."""
_ROWS = 60
_STEPS = 12
_TRIALS = 5
_MEANINGS = {
    "mae": "the average size of a miss",
    "mse": "the average squared miss",
    "rmse": "an average miss in which large ones weigh more",
    "mape": "the average miss as a share of the reading",
    "smape": "the average miss as a share of the reading and the forecast",
    "mase": "the average miss against the naive forecast's in training",
    "rmsse": "the typical miss against the naive forecast's in training, large ones weighing more",
    "wape": "all misses together as a share of all readings",
    "r2": "the share of the variation that was forecast",
    "accuracy": "the share of directions that were right",
    "pinball": "the average miss of the quantiles, weighted by the side that it falls on",
    "sql": "the quantiles' loss against the naive forecast's miss in training",
    "wql": "the quantiles' loss as a share of the readings",
    "brier": "the average squared miss of a chance",
}


@dataclass(frozen=True)
class Row:
    name: str
    cells: list[str]
    rank: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Table:
    """With `forecasters`, rows carry their colours and marks. With `fold`, it starts closed."""

    caption: str
    head: list[str]
    rows: list[Row]
    forecasters: bool = False
    fold: str = ""


def ranking(view: View, verdict: Verdict) -> Table:
    lead, *others = view.metrics
    tests = _tests(verdict)
    rows = [
        Row(
            name,
            [
                _score(view, lead, name),
                *tests.get((name, "all"), ["", ""]),
                *(_score(view, label, name) for label in others),
            ],
            rank="" if name in view.lookahead else str(rank),
            detail="; ".join([_parts(view, name), *_marks(view, name)]),
        )
        for rank, name in enumerate(view.names, 1)
    ]
    meaning = f", {_MEANINGS[lead]}" if lead in _MEANINGS else ""
    caption = (
        f"Ranked by {metric_title(lead)}{meaning}: {view.result.metric.better} is better. "
        f"Skill is the share of {verdict.baseline}'s error that a forecaster avoids. "
        "A p-value under 0.05 means that the gain is unlikely to be luck."
    )
    if view.result.repeated:
        caption += (
            f" A score with ± is the mean and standard deviation over {len(view.result.by_seed)} "
            "seeds, and its p-value is the worst seed's. Forecasts are drawn for the first seed."
        )
    if view.result.yardsticks:
        caption += " A yardstick is a baseline to measure against: it never makes the forecast."
    if view.lookahead:
        caption += (
            f" Those marked “{MARK}” were shown the future on purpose. Nobody could get their "
            "scores for real, so they have no rank."
        )
    head = ["Forecaster", metric_title(lead), "Skill", "p-value", *map(metric_title, others)]
    return Table(caption, head, rows, forecasters=True)


def by_step(view: View, verdict: Verdict) -> Table | None:
    if not view.has_steps(view.result.metric_name):
        return None
    label, steps = view.result.metric_name, view.task.steps[:_STEPS]
    tests, rows = _tests(verdict), []
    for name in view.names:
        cells = [number(value) for value in view.scores[label][name][: len(steps)]]
        for place, step in enumerate(steps):
            if test := tests.get((name, step)):
                cells[place] += f"\np {'= ' * test[1][0].isdecimal()}{test[1]}"
        rows.append(Row(name, cells))
    caption = f"{metric_title(label)} at each step, with the p-value against {verdict.baseline}."
    if len(view.task.steps) > _STEPS:
        caption += f" The first {_STEPS} of {len(view.task.steps):,} steps are shown."
    head = ["Forecaster", *(f"Step {step}" for step in steps)]
    return Table(caption, head, rows, forecasters=True, fold="The scores step by step")


def forecast(view: View, frame: pd.DataFrame, series: list[str]) -> Table:
    part = frame[frame["series"].isin(series)].head(_ROWS)
    several = len(view.outcomes.names) > 1
    chances = view.direction and "probability" in frame
    levels, asked = fan.asked_in(frame)
    bands, quantiles = fan.listed(levels, asked, BANDS), fan.quantiles_in(part)
    times, rows = moments(pd.Index(part["time"])), []
    for row, (time, each) in enumerate(zip(times, part.to_dict("records"), strict=True)):
        value = each["forecast"]
        cells = [("up" if value else "not up") if view.direction else number(value, 6)]
        cells += [band_cell(band, quantiles, row, 6) for band in bands]
        cells += [percent(each["probability"])] if chances else []
        name, cells = (each["series"], [time, *cells]) if several else (time, cells)
        rows.append(Row(name, cells, detail="naive stood in" if each.get("fallback") else ""))
    head = [*["Series"][:several], "Time", "Forecast", *(band.name for band in bands)]
    head += ["Chance of a rise"] if chances else []
    caption = f"By {frame['forecaster'].iloc[0]}."
    if view.direction:
        caption += " “Up” means above the last value known."
    if len(part) < len(frame):
        caption += f" {len(part)} of the forecast's {len(frame):,} rows are shown."
    if len(bands) < len(levels) + len(asked):
        caption += (
            f" {len(bands)} of its {len(levels) + len(asked)} levels and quantiles are shown."
        )
    unfolded = view.direction or len(rows) <= 2
    return Table(caption, head, rows, fold="" if unfolded else "The forecast as numbers")


def band_cell(band: fan.Band, quantiles: Mapping[float, Floats], row: int, digits: int) -> str:
    # A column's name gives its probability to six digits.
    values = {f"{each:g}": column[row] for each, column in quantiles.items()}
    ends = [values.get(f"{each:g}", np.nan) for each in (band.low, band.high) if each]
    return "n/a" if np.isnan(ends).any() else " to ".join(number(each, digits) for each in ends)


def statistics(view: View) -> Table:
    table, rows = view.result.table, []
    roles = dict.fromkeys(view.task.past, "past") | dict.fromkeys(view.task.known, "known ahead")
    for name in table.columns[:_ROWS]:
        values = table[name].dropna().to_numpy()
        figures = [np.nan] * 7
        if len(values):
            deviation = values.std(ddof=1) if len(values) > 1 else np.nan
            figures = [values.mean(), deviation, *np.quantile(values, [0, 0.25, 0.5, 0.75, 1])]
        cells = [f"{len(values):,}", f"{len(table) - len(values):,}", *map(_short, figures)]
        rows.append(Row(name, cells, detail=roles.get(name, "target")))
    count = len(view.outcomes.names)
    caption = "Each column as read" + (f", over all {count:,} series." if count > 1 else ".")
    if table.shape[1] > _ROWS:
        caption += f" The first {_ROWS} of {table.shape[1]:,} columns are shown."
    head = ["Column", "Readings", "Missing", "Mean", "Std. dev."]
    return Table(caption, [*head, "Lowest", "25%", "Median", "75%", "Highest"], rows)


def best_trials(view: View, name: str) -> Table | None:
    sign = -1 if view.result.metric.better == "higher" else 1
    scored = [(trial.value, trial) for trial in search(view, name) if trial.value is not None]
    if not scored:
        return None
    best = sorted(scored, key=lambda pair: sign * pair[0])[:_TRIALS]
    options = list(dict.fromkeys(option for _, trial in best for option in trial.options))
    rows = [
        Row(str(trial.number), [number(value), *(_option(trial.options.get(o)) for o in options)])
        for value, trial in best
    ]
    head = ["Trial", metric_title(best[0][1].metric), *options]
    return Table("The first was chosen.", head, rows, fold=f"Best trials of {view.label(name)}")


def published(view: View) -> Table | None:
    table = beside_published(view.result)
    if table is None:
        return None
    titles = {
        "lookahead": f"This run, {MARK}",
        "honest": "This run, honest",
        "baseline": f"Baseline: {view.baseline}",
    }
    columns = [column for column in titles if table[column].notna().any()]
    rows = []
    for each in table.to_dict("records"):
        step = "" if each["step"] == "all" else f", step {each['step']}"
        ours = ["" if np.isnan(each[column]) else number(each[column]) for column in columns]
        cells = [metric_title(each["metric"]) + step, f"{each['published']:,.8g}", *ours]
        rows.append(Row(each["model"], cells))
    caption = "The study's own figures beside this run's."
    if "lookahead" in columns:
        caption += " Of this run's, only the honest ones could be had in real use."
    head = ["Model", "Metric", "Published", *(titles[column] for column in columns)]
    return Table(caption, head, rows)


def _score(view: View, label: str, name: str) -> str:
    value = view.scores[label][name][-1] if name in view.scores[label] else np.nan
    spread, share = view.spreads.get((name, label), np.nan), label.startswith("coverage_")
    wobble = "" if np.isnan(spread) else f" ± {percent(spread) if share else number(spread, 2)}"
    return (percent(value) if share else number(value)) + wobble


def percent(value: float) -> str:
    return "n/a" if np.isnan(value) else f"{value:,.1%}" if abs(value) < 1e4 else f"{value:.1e}"


def _tests(verdict: Verdict) -> dict[tuple[str, int | str], list[str]]:
    """Skill and p-value, by forecaster and step."""
    rows = verdict.comparisons[["forecaster", "step", "skill", "p_value"]].itertuples(index=False)
    return {(name, step): [percent(skill), chance(p)] for name, step, skill, p in rows}


def chance(p_value: float) -> str:
    return "n/a" if np.isnan(p_value) else "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _short(value: float) -> str:
    """Millions and billions by their letters, so that nine columns fit across the page."""
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if size <= abs(value) < 1000 * size:
            return number(value / size) + letter
    return number(value)


def _option(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _marks(view: View, name: str) -> Iterator[str]:
    if name == view.result.best != view.result.ranking[0]:
        yield "makes the forecast"
    if share := fallback_share(view.result, name):
        yield f"naive stood in for {share}"


def _parts(view: View, name: str) -> str:
    if name in view.result.yardsticks:
        steps = "".join(filter(str.isdecimal, name))
        return f"yardstick: {f'{int(steps):,} steps ago' if steps else 'a typical past value'}"
    if name in view.result.baselines:
        if name == "seasonal_naive":
            return "baseline: a season ago"
        if view.direction:
            return "baseline: the majority"
        return f"baseline: the {'last value' if view.task.horizon else 'training mean'}"
    spec = view.result.forecasters[name]
    stages = [*spec.transforms, *filter(None, [spec.decomposer]), spec.model]
    parts = [" → ".join(stage.name for stage in stages)]
    if "strategy" in spec.model_fields_set:
        parts.append(spec.strategy.name)
    if spec.features:
        parts.append(f"with {' + '.join(dict.fromkeys(each.name for each in spec.features))}")
    if spec.train:
        parts.append(f"trained on the last {spec.train}{' steps' * isinstance(spec.train, int)}")
    return ", ".join([*parts, "tuned"] if spec.tune else parts)
