"""How the forecasters scored."""

import numpy as np
import pandas as pd

from prequent import Floats, Score
from prequent_report.drawing import (
    INK,
    Chart,
    Spec,
    axis,
    bars,
    categories,
    counting,
    dots,
    layout,
    line,
    text,
)
from prequent_report.view import View, metric_title

_WIDE = 30
"""From this ratio of the highest score to the lowest, the ranking takes a log scale."""
_STEPS = 120
"""The most points in a line along the horizon."""
DECAYS = {"mae": 1, "mse": 2}
"""Each error whose decay is drawn, and the power that it takes of a miss."""


def ranking(view: View) -> Chart | None:
    result, names = view.result, view.drawn
    title, scores = metric_title(result.metric_name), view.scores[result.metric_name]
    marker: Spec = {
        "color": [view.colours[name] for name in names],
        "pattern": {"shape": ["/" if name in view.lookahead else "" for name in names]},
    }
    values = np.array([scores[name][-1] for name in names])
    if np.isnan(values).all():
        return None
    unit = f"{text(title)} ({result.metric.better} is better)"
    data, frame = bars(values, [view.legend(name) for name in names], marker, unit)
    if (values > 0).all() and values.max() > _WIDE * values.min():
        # Beside so long a bar the others would vanish, and bars have no start on a log scale.
        symbols = ["circle-open" if name in view.lookahead else "circle" for name in names]
        marker = {"color": marker["color"], "symbol": symbols, "size": 12}
        data = [dots(values, np.arange(len(names), dtype=float), "", marker)]
        frame["xaxis"] = axis(f"{unit}, on a log scale", type="log", tickformat=".3~g")
        frame["yaxis"]["showgrid"] = True
    data[0]["hovertemplate"] = "%{x}<extra></extra>"
    if result.repeated:
        spreads = np.array([view.spreads.get((name, result.metric_name), np.nan) for name in names])
        data[0]["error_x"] = {"array": spreads, "color": INK, "thickness": 1}
    if not np.isnan(bar := scores[view.baseline][-1]):
        across = {"x0": bar, "x1": bar, "y0": 0, "y1": 1, "yref": "paper"}
        frame["shapes"] = [
            {"type": "line", "line": {"color": INK, "dash": "dash", "width": 1}, **across}
        ]
    caption = f"{title} over the whole test. The dashed line is the score to beat: {view.baseline}."
    caption += " A whisker is one standard deviation over seeds." * bool(result.repeated)
    if len(names) < len(view.names):
        caption += f" Figures show {len(names)} of the {len(view.names):,} forecasters."
    return Chart(caption, data, frame)


def error(view: View, metric: str) -> Chart | None:
    if not view.has_steps(metric):
        return None
    title, scores = metric_title(metric), view.scores[metric]
    values = {name: scores[name][:-1] for name in view.drawn if name in scores}
    caption = f"{title} by how far ahead the forecast was made."
    if metric == view.result.metric_name:
        caption += f" {str(view.result.metric.better).capitalize()} is better."
    return _by_step(view, caption, values, text(title), first=1)


def decay(view: View, metric: str) -> Chart | None:
    if len(view.task.steps) < 2 or view.direction:
        return None
    rates = {}
    for name in view.drawn:
        errors = Score.mean(np.abs(view.result.outcomes[name].error) ** DECAYS[metric]).steps
        rates[name] = 100 * np.diff(errors) / np.where(errors[:-1] > 0, errors[:-1], np.nan)
    title = metric_title(metric)
    caption = f"Decay: how much {title} grows from one step to the next. At 0% it has levelled off."
    return _by_step(view, caption, rates, f"Growth in {title} (%)", first=2)


def _by_step(
    view: View, caption: str, values: dict[str, Floats], title: str, first: int
) -> Chart | None:
    if np.isnan(list(values.values())).all():
        return None
    steps = pd.Index(view.task.steps[first - 1 :])
    data = [
        line(steps, each, view.legend(name), view.style(name), _STEPS)
        for name, each in values.items()
    ]
    return Chart(
        caption, data, layout(counting("Steps ahead", len(steps)), axis(title), 350 + 8 * len(data))
    )


def confusion(view: View, name: str) -> Chart | None:
    if not view.direction:
        return None
    outcomes = view.result.outcomes[name]
    counts = [
        [int(((outcomes.actual == came) & (outcomes.forecast == said)).sum()) for said in (0, 1)]
        for came in (0, 1)
    ]
    trace = {
        "type": "heatmap",
        "z": counts,
        "zmin": 0,
        "texttemplate": "%{z:,}",
        "textfont": {"size": 20},
        "colorscale": [[0, "#f5f7fa"], [1, view.colours[name]]],
        "showscale": False,
        "hoverinfo": "skip",
        "xgap": 3,
        "ygap": 3,
    }
    classes = ["not up", "up"]
    x = categories(classes, f"Forecast by {view.legend(name)}", domain=[0, 0.55])
    y = categories(classes, "What happened", autorange="reversed")
    caption = (
        f"{view.label(name)} was right {np.trace(counts):,} times out of {np.sum(counts):,}: "
        "top left and bottom right. The other two squares are its mistakes."
    )
    return Chart(caption, [trace], layout(x, y, height=320, showlegend=False))
