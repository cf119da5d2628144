"""Plotly figures as plain dicts, which cost far less to build than `plotly.graph_objects`."""

from __future__ import annotations

import html
import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from prequent import Floats, Ints

Spec: TypeAlias = dict[str, Any]
Times: TypeAlias = "pd.Index[Any]"

POINTS = 2000
"""The most points in one line: about two for each pixel across."""
INK, GREY, FAINT, RED = "#1f2933", "#7b8794", "#e9ecf0", "#c0392b"
FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif'
_MARKED = 40
"""Lines of up to this many points show them."""


@dataclass(frozen=True)
class Chart:
    """A figure, and the line that explains it."""

    caption: str
    data: list[Spec]
    layout: Spec


def text(name: object, width: int = 48) -> str:
    """A user's words as a Plotly label, in which tags, `$` and `%{` would have a meaning."""
    words = str(name)
    if len(words) > width:
        words = f"{words[: width // 2]}…{words[1 - width // 2 :]}"
    return html.escape(words, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def number(value: float, digits: int = 4) -> str:
    """That many significant digits, and never fewer than the whole part has."""
    if np.isnan(value):
        return "n/a"
    if abs(value) < 1e12 and (abs(value) >= 10 ** (digits - 1) or value == round(value)):
        return f"{value:,.0f}"
    if 1e-7 <= abs(value) < 1e-4:
        return f"{value:.{digits - 1 - math.floor(math.log10(abs(value)))}f}"
    return f"{value:#,.{digits}g}".rstrip(".")


def moments(times: Times) -> list[str]:
    """Times as text: dates with no idle `00:00:00`, and numbers with no endless decimals."""
    if isinstance(times, pd.DatetimeIndex):
        return list(times.astype(str))
    return [f"{time:.0f}" if abs(time) >= 1e7 else f"{time:.8g}" for time in times]


def spread(count: int, most: int) -> Ints:
    """Up to `most` of `count` places, evenly spaced from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def thin(values: Floats, points: int) -> Ints:
    """About `points` places to draw: the ends, and the lowest and highest of each stretch.

    A stretch with no reading keeps a NaN, so that a long gap still breaks the line.
    """
    if len(values) <= points:
        return np.arange(len(values))
    width = -(-len(values) // max(points // 2, 1))
    padded = np.append(values, np.full(-len(values) % width, np.nan)).reshape(-1, width)
    gaps, starts = np.isnan(padded), np.arange(0, padded.size, width)
    lowest = starts + np.where(gaps, np.inf, padded).argmin(axis=1)
    highest = starts + np.where(gaps, -np.inf, padded).argmax(axis=1)
    return np.unique(np.concatenate([[0, len(values) - 1], lowest, highest]))


def thinned(count: int, points: int = POINTS) -> str:
    """What to add to the caption of a line of `count` points."""
    return " Long lines are thinned, keeping their highs and lows." if count > points else ""


def positions(times: Times) -> np.ndarray:
    """Plotly knows no time zones, so zoned times are drawn as the local clock showed them."""
    return (times.tz_localize(None) if isinstance(times, pd.DatetimeIndex) else times).to_numpy()


def line(x: Times, y: Floats, name: str, style: Spec, points: int = POINTS, **keys: Any) -> Spec:
    kept = thin(y, points)
    return {
        "type": "scatter",
        "mode": "lines+markers" if len(kept) <= _MARKED else "lines",
        "x": positions(x[kept]),
        "y": y[kept],
        "name": name,
        "line": {"width": 1.6, **style},
        "marker": {"size": 5},
        **keys,
    }


def dots(x: np.ndarray, y: Floats, name: str, marker: Spec, **keys: Any) -> Spec:
    trace = {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": name}
    return {**trace, "marker": marker, **keys}


def bars(values: Floats, labels: list[str], marker: Spec, title: str) -> tuple[list[Spec], Spec]:
    """Horizontal bars from the top down, and their layout."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": np.arange(len(values)),
        "cliponaxis": False,
        "marker": marker,
    }
    names = categories(labels, autorange="reversed")
    height = 80 + 28 * len(values)
    return [trace], layout(axis(title), names, height, showlegend=False, hovermode="closest")


def axis(title: str, **keys: Any) -> Spec:
    return {
        "title": {"text": title, "standoff": 10, "font": {"size": 13}},
        "gridcolor": FAINT,
        "zeroline": False,
        "automargin": True,
        "exponentformat": "e",
        "minexponent": 7,
        "separatethousands": True,
        **keys,
    }


def categories(labels: list[str], title: str = "", **keys: Any) -> Spec:
    """Labels at 0, 1, 2 and so on. As data, Plotly would read `007` as a number."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels}
    return axis(title, showgrid=False, ticks="", ticklabelstandoff=6, **ticks, **keys)


def counting(title: str, count: int) -> Spec:
    """An axis of whole numbers."""
    return axis(title, **({"dtick": 1} if count <= 16 else {}))


def layout(x: Spec, y: Spec, height: int = 380, **keys: Any) -> Spec:
    return {
        "xaxis": x,
        "yaxis": y,
        "height": height,
        "font": {"family": FONT, "size": 13, "color": INK},
        "margin": {"l": 64, "r": 48, "t": 28, "b": 48},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hovermode": "x unified",
        "hoverlabel": {"namelength": -1},
        **keys,
    }


def stacked(x: Spec, titles: list[str], height: int, **keys: Any) -> Spec:
    """Rows over one x axis, each `height` high. Their y axes are `y`, `y2` and so on."""
    count = len(titles)
    rows = [
        axis(title, domain=[(count - 1 - row) / count, (count - 0.12 - row) / count])
        for row, title in enumerate(titles)
    ]
    lower = {f"yaxis{row + 1}": rows[row] for row in range(1, count)}
    below = {**x, "anchor": numbered("y", count - 1)}
    return layout(below, rows[0], height * count + 80, **lower, **keys)


def numbered(name: str, place: int) -> str:
    """Plotly's name for an axis: `y`, then `y2`."""
    return f"{name}{place + 1}" if place else name
