"""The data itself."""

from __future__ import annotations

import numpy as np
import pandas as pd

from prequent_report.drawing import (
    FAINT,
    GREY,
    INK,
    Chart,
    Spec,
    axis,
    categories,
    dots,
    layout,
    line,
    numbered,
    positions,
    text,
    thinned,
)
from prequent_report.view import View

_CORRELATED_ROWS = 50_000
_COLUMNS = 20
_FEATURES = 12
_DOTS = 800
_TICKS = {"nticks": 5, "exponentformat": "B", "minexponent": 4}


def history(view: View, series: str) -> Chart:
    readings, rows = view.readings(series), view.rows(series)
    values = np.asarray(readings, float)
    data = [line(readings.index, values, "actual", {"color": INK, "width": 1})]
    frame = layout(view.time_axis(readings.index), axis(view.target), 300, showlegend=False)
    caption = f"All the readings{view.of(series)}."
    if rows.stop > rows.start:
        first = view.times(slice(rows.start, rows.start + 1), view.task.steps[0])
        x0, x1 = pd.Index(positions(first.append(readings.index[-1:]))).astype(str)
        span = {"x0": x0, "x1": x1, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
        frame["shapes"] = [{"type": "rect", "fillcolor": FAINT, "line": {"width": 0}, **span}]
        caption += " The shaded span is the test, on which the forecasters were scored."
    else:
        caption += " It was not tested."
    return Chart(caption + thinned(len(values)), data, frame)


def correlation(view: View) -> Chart | None:
    table = view.result.table
    if table.shape[1] < 2:
        return None
    sample = _sample(table, _CORRELATED_ROWS)
    names = [table.columns[0], *_closest(sample, list(table.columns[1:]), _COLUMNS - 1)]
    labels = [text(name, 28) for name in names]
    trace = {
        "type": "heatmap",
        "z": [[None if np.isnan(r) else r for r in row] for row in sample[names].corr().to_numpy()],
        "zmin": -1,
        "zmax": 1,
        "colorscale": [[0, "#b5502f"], [0.5, "#f7f7f7"], [1, "#2f6db0"]],
        "colorbar": {"title": {"text": "r"}, "thickness": 12, "outlinewidth": 0},
        "texttemplate": "%{z:.2f}",
        "hoverinfo": "skip",
        "xgap": 2,
        "ygap": 2,
    }
    caption = (
        "How closely each pair of columns moves together (Pearson's r): 1 in step, -1 opposite, "
        f"0 no straight-line link.{_sampled(sample, table)}"
    )
    if len(names) < table.shape[1]:
        caption += f" Of {table.shape[1]:,} columns, those closest to the target are shown."
    y = categories(labels, autorange="reversed")
    return Chart(caption, [trace], layout(categories(labels), y, 150 + 36 * len(names)))


def features(view: View) -> Chart | None:
    table, past = view.result.table, list(view.task.past)
    if not past:
        return None
    names = _closest(_sample(table, _CORRELATED_ROWS), past, _FEATURES)
    sample, across = _sample(table, _DOTS), 2 if len(names) in (1, 2, 4) else 3
    down = -(-len(names) // across)
    target, marker = sample.iloc[:, 0].to_numpy(), {"color": GREY, "size": 4, "opacity": 0.5}
    data, axes = [], Spec()
    for place, name in enumerate(names):
        row, column = divmod(place, across)
        x, y = numbered("x", place), numbered("y", place)
        data.append(dots(sample[name].to_numpy(), target, text(name), marker, xaxis=x, yaxis=y))
        wide = [column / across, (column + 0.88) / across]
        high = [(down - row - 1) / (down - 0.3), (down - row - 0.3) / (down - 0.3)]
        axes[numbered("xaxis", place)] = axis(text(name, 32), domain=wide, anchor=y, **_TICKS)
        axes[numbered("yaxis", place)] = axis(
            "" if column else view.target, domain=high, anchor=x, showticklabels=not column
        ) | ({"matches": "y"} if place else {})
    caption = (
        "The target against each input at the same time step. A narrow band means a close link."
        f"{_sampled(sample, table)}"
    )
    if len(names) < len(past):
        caption += f" Of {len(past):,} inputs, those closest to the target are shown."
    frame = layout({}, {}, 60 + 230 * down, showlegend=False, hovermode="closest")
    return Chart(caption, data, frame | axes)


def _sample(table: pd.DataFrame, size: int) -> pd.DataFrame:
    """At random, since every nth row can fall in step with a season."""
    if len(table) <= size:
        return table
    return table.iloc[np.sort(np.random.default_rng(0).choice(len(table), size, replace=False))]


def _sampled(sample: pd.DataFrame, table: pd.DataFrame) -> str:
    return f" From a sample of {len(sample):,} rows." if len(sample) < len(table) else ""


def _closest(table: pd.DataFrame, names: list[str], most: int) -> list[str]:
    """Up to `most` of `names`, in their order: those that correlate most with the target."""
    if len(names) <= most:
        return names
    strength = {
        name: abs(table[[table.columns[0], name]].corr().to_numpy()[0, 1]) for name in names
    }
    chosen = pd.Series(strength).fillna(0).nlargest(most).index
    return [name for name in names if name in chosen]
