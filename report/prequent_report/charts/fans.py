"""Quantiles and chances over time, beside what happened."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from prequent import Floats
from prequent_report import fan
from prequent_report.drawing import (
    INK,
    Chart,
    Spec,
    Times,
    axis,
    dots,
    layout,
    line,
    positions,
    spread,
    thin,
)
from prequent_report.view import View

_BANDS = 10
_NAMED = 4
"""With more bands than this, the legend names only the widest and the narrowest."""
_POINTS = 1200
"""Shared by the bands of one chart."""
_CLOSE = 100
"""How many origins a fan of the test holds."""
_DASHES = ("dash", "dot", "dashdot", "longdash")


def traces(
    times: Times, quantiles: Mapping[float, Floats], levels: Collection[float], colour: str
) -> list[Spec]:
    """Intervals as shades that deepen inwards, and other quantiles as broken lines."""
    given = [each for each, values in quantiles.items() if not np.isnan(values).all()]
    bands, drawn = fan.bands(given, levels, _BANDS), list[Spec]()
    pairs = sum(band.low is not None for band in bands)
    red, green, blue = bytes.fromhex(colour[1:])
    for depth, band in enumerate(bands):
        low, high = quantiles[band.low or band.high], quantiles[band.high]
        known = np.flatnonzero(~np.isnan(low + high))
        kept = known[spread(len(known), _POINTS // max(len(bands), 4))]
        named = {"name": band.name, "legendrank": 2000 - depth}
        if band.low is None:
            style = {"color": colour, "width": 1.2, "dash": _DASHES[(depth - pairs) % len(_DASHES)]}
            drawn.append(line(times[kept], high[kept], band.name, style) | named)
            if len(kept) > 1:
                drawn[-1]["mode"] = "lines"
            continue
        opacity = (0.13 + 0.07 * depth) * min(1, 2.5 / pairs) if pairs <= _NAMED else 0.09
        x, shade = positions(times[kept]), f"rgba({red},{green},{blue},{opacity:.2f})"
        outline = {
            "type": "scatter",
            "mode": "lines",
            "x": np.append(x, x[::-1]),
            "y": np.append(low[kept], high[kept][::-1]),
            "fill": "toself",
            "fillcolor": shade,
            # A single step has no area to fill, so its interval is a thick line.
            "line": {"color": shade, "width": 14 if len(kept) == 1 else 0},
            "hoverinfo": "skip",
            "showlegend": pairs <= _NAMED or depth in (0, pairs - 1),
        }
        drawn.append(outline | named)
    return drawn


def meaning(quantiles: Collection[float], levels: Collection[float]) -> str:
    """How to read a fan, for its caption."""
    bands, text = fan.bands(quantiles, levels, _BANDS), ""
    if pairs := [band for band in bands if band.low]:
        usual = min(pairs, key=lambda band: abs(band.share - 0.8))
        name = usual.name if "%" in usual.name else f"band from {usual.name}"
        text += f" The {name} should hold the true value {100 * usual.share:g} times in 100."
    if singles := bands[len(pairs) :]:
        top = singles[-1]
        text += f" Of the true values, {100 * top.share:g}% should be at or below {top.name}."
    if (count := len(bands) + len(pairs)) < len(quantiles):
        text += f" {count} of the {len(quantiles)} quantiles are drawn."
    return text


def backtest(view: View, name: str, series: str, step: int | None) -> Chart | None:
    """One step along the latest origins or, with no `step`, all steps from the last origin."""
    outcomes, (rows, latest) = view.result.outcomes[name], _latest(view, series)
    if step is None:
        times = view.times(slice(rows.stop - 1, rows.stop), np.array(view.task.steps))
        cells: tuple[int | slice, int | slice] = (rows.stop - 1, slice(None))
        caption = f"The last forecast{view.of(series)} that {view.label(name)} made in the test."
    else:
        times, cells = view.times(rows, step), (rows, view.task.steps.index(step))
        ahead = f"forecast {step:,} step{'s' * (step > 1)} earlier" if step else "estimated"
        caption = f"Readings{view.of(series)} in the test, and what {view.label(name)} {ahead}."
        caption += latest
    quantiles = {each: values[cells] for each, values in outcomes.quantiles.items()}
    if all(np.isnan(each).all() for each in quantiles.values()):
        return None
    return _beside(
        view, name, caption, times, outcomes.actual[cells], outcomes.forecast[cells], quantiles
    )


def answers(view: View, name: str, question: str, series: str) -> Chart:
    """One question's answer at each of the latest origins."""
    answer, (rows, latest) = view.result.outcomes[name].answers[question], _latest(view, series)
    if answer.question.kind == "total":
        caption = (
            f"At each origin{view.of(series)} in the test, {view.event(question)}, "
            f"and what {view.label(name)} expected.{latest}"
        )
        quantiles = {each: values[rows] for each, values in answer.quantiles.items()}
        actual, mean = answer.actual[rows], answer.forecast[rows]
        chart = _beside(view, name, caption, view.times(rows, 0), actual, mean, quantiles)
        chart.layout["yaxis"] = axis(f"Total of {view.target}")
        return chart
    # An event is rare, so the close-up ends soon after the last one.
    every = view.rows(series)
    if len(events := np.flatnonzero(answer.actual[every] == 1)):
        stop = min(every.start + max(int(events[-1]) + _CLOSE // 5, 2 * _CLOSE), every.stop)
    else:
        stop = every.stop
    rows = slice(max(every.start, stop - 2 * _CLOSE), stop)
    times, came = view.times(rows, 0), answer.actual[rows] == 1
    marker = {"symbol": "line-ns-open", "size": 9, "color": INK, "line": {"width": 2}}
    data = [
        line(times, answer.forecast[rows], view.legend(name), view.style(name)),
        dots(positions(times[came]), np.full(came.sum(), 1.06), "it happened", marker),
    ]
    data[1]["hovertemplate"] = "it happened<extra></extra>"
    y = axis("Chance", tickformat=".0%", range=[-0.03, 1.12], dtick=0.25)
    caption = (
        f"At each origin{view.of(series)} in the test, the chance that {view.label(name)} gave of "
        f"{view.event(question)}. The marks above show where it then happened."
    )
    if rows != every:
        which = "around the last time that it did" if len(events) else "at the end"
        caption += f" {len(times)} origins {which} are shown."
    return Chart(caption, data, layout(view.time_axis(times), y, 386))


def _latest(view: View, series: str) -> tuple[slice, str]:
    """A series' latest rows, and what a caption says if there are more."""
    every = view.rows(series)
    rows = slice(max(every.start, every.stop - _CLOSE), every.stop)
    return rows, f" The latest {_CLOSE} are shown." * (rows != every)


def _beside(
    view: View,
    name: str,
    caption: str,
    times: Times,
    actual: Floats,
    forecast: Floats,
    quantiles: Mapping[float, Floats],
) -> Chart:
    kept = thin(actual, 2 * _CLOSE)
    data = [
        *traces(times, quantiles, view.task.levels, view.colours[name]),
        line(times, forecast, view.legend(name), view.style(name), 2 * _CLOSE),
        dots(positions(times[kept]), actual[kept], "actual", {"color": INK, "size": 4.5}),
    ]
    frame = layout(view.time_axis(times), axis(view.target), 386)
    frame["legend"]["traceorder"] = "normal"
    return Chart(caption, data, frame)
