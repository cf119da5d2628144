"""Forecasts over time: the live one, and the backtest's beside what happened."""

from __future__ import annotations

import numpy as np
import pandas as pd

from prequent import Floats
from prequent_report import fan
from prequent_report.charts import fans
from prequent_report.drawing import (
    INK,
    POINTS,
    Chart,
    Spec,
    Times,
    axis,
    categories,
    layout,
    line,
    positions,
    thinned,
)
from prequent_report.view import View

LATEST = 300
"""How many origins a close-up holds."""
_ACTUAL = {"color": INK, "width": 1.4}


def forecast(view: View, frame: pd.DataFrame, series: str) -> Chart | None:
    readings, rows = view.readings(series), frame[frame["series"] == series]
    if view.direction or rows.empty:
        return None
    name, times = str(rows["forecaster"].iloc[0]), pd.Index(rows["time"])
    # Forecasts made from newer data than the backtest's are drawn after its last readings.
    past = readings[readings.index <= times[-1]].iloc[-_context(view, len(rows)) :]
    quantiles, levels = fan.quantiles_in(rows), fan.asked_in(rows)[0]
    style = {**view.style(name), "width": 2.4}
    estimate = line(times, rows["forecast"].to_numpy(), view.legend(name), style, POINTS // 2)
    if len(rows) == 1:
        estimate["marker"] = {"size": 11, "symbol": "diamond"}
    bands = fans.traces(times, quantiles, levels, view.colours[name])
    data = [*bands, line(past.index, past.to_numpy(), "actual", _ACTUAL, POINTS // 2), estimate]
    said = "says comes next" if view.task.horizon else "estimates from the other columns"
    caption = f"The latest readings{view.of(series)}, and what {name} {said}."
    if bands:
        caption += fans.meaning(quantiles, levels)
    return Chart(caption, data, _layout(view, times, data))


def backtest(view: View, series: str, step: int, latest: bool, points: int = POINTS) -> Chart:
    """Each origin's forecast for one step, drawn at the time that it was for."""
    rows, column = view.rows(series), view.task.steps.index(step)
    if latest:
        rows = slice(max(rows.start, rows.stop - LATEST), rows.stop)
    times, actual = view.times(rows, step), view.outcomes.actual[rows, column]
    forecasts = {name: view.result.outcomes[name].forecast[rows, column] for name in view.drawn}
    ahead = f"forecast {step:,} step{'s' * (step > 1)} earlier" if step else "estimated"
    if view.direction:
        return _calls(view, series, times, actual, forecasts, ahead)
    data = [line(times, actual, "actual", _ACTUAL, points), *_lines(view, times, forecasts, points)]
    caption = f"The readings{view.of(series)} in the test, and what was {ahead} for each."
    return Chart(
        caption + thinned(len(times), points) + _hint(data), data, _layout(view, times, data)
    )


def last_origin(view: View, series: str, points: int = POINTS) -> Chart:
    """All steps from one origin, for a test with too few origins to draw a step along them."""
    row = view.rows(series).stop - 1
    times = view.times(slice(row, row + 1), np.array(view.task.steps))
    forecasts = {name: view.result.outcomes[name].forecast[row] for name in view.drawn}
    if view.direction:
        return _calls(view, series, times, view.outcomes.actual[row], forecasts, "last forecast")
    readings = view.readings(series)
    past = readings[readings.index <= times[-1]].iloc[-_context(view, len(times)) :]
    actual = line(past.index, past.to_numpy(), "actual", _ACTUAL, points)
    data = [actual, *_lines(view, times, forecasts, points)]
    caption = f"The readings{view.of(series)}, and the last forecast made in the test."
    return Chart(
        caption + thinned(len(past), points) + _hint(data), data, _layout(view, times, data)
    )


def _context(view: View, steps: int) -> int:
    """How many readings to draw before a forecast: enough to see its season repeat."""
    return max(4 * steps, min(3 * (view.task.season or 0), 25 * steps), 40)


def _layout(view: View, times: Times, data: list[Spec]) -> Spec:
    listed = sum(trace.get("showlegend", True) for trace in data)
    frame = layout(view.time_axis(times), axis(view.target), height=370 + 8 * listed)
    frame["legend"]["traceorder"] = "normal"
    return frame


def _lines(view: View, times: Times, forecasts: dict[str, Floats], points: int) -> list[Spec]:
    first = (view.leader, view.baseline)
    return [
        line(times, values, view.legend(name), view.style(name), points)
        | {"visible": name in first or "legendonly", "zorder": int(name != view.baseline)}
        for name, values in forecasts.items()
    ]


def _hint(data: list[Spec]) -> str:
    hidden = any(trace.get("visible") == "legendonly" for trace in data)
    return " Click a faded name to draw it." if hidden else ""


def _calls(
    view: View, series: str, times: Times, actual: Floats, calls: dict[str, Floats], ahead: str
) -> Chart:
    latest = slice(-LATEST, None)
    labels = ["<b>actual</b>", *map(view.legend, calls)]
    colours = [INK, *(view.colours[name] for name in calls)]
    x = positions(times[latest])
    data = [
        {
            "type": "scatter",
            "mode": "markers",
            "x": x[up := values[latest] == 1],
            "y": np.full(up.sum(), row),
            "marker": {"symbol": "line-ns-open", "size": 11, "color": colour, "line": {"width": 3}},
            "hovertemplate": "%{x}: up<extra></extra>",
        }
        for row, (values, colour) in enumerate(zip([actual, *calls.values()], colours, strict=True))
    ]
    y = categories(labels, range=[len(labels) - 0.5, -0.5])
    frame = layout(
        view.time_axis(times), y, 90 + 26 * len(labels), showlegend=False, hovermode="closest"
    )
    caption = (
        f"The top row marks each rise{view.of(series)}, and the others each rise that was {ahead}. "
        "A good forecaster's row looks like the top one; an empty row never said up."
    )
    return Chart(caption + f" The latest {LATEST} are shown." * (len(times) > LATEST), data, frame)
