"""What goes on inside a forecaster: cleaning, components, training, tuning and inputs."""

import numpy as np
import pandas as pd

from prequent import Epoch, Mask, Trial
from prequent_report.drawing import (
    GREY,
    INK,
    RED,
    Chart,
    Spec,
    axis,
    bars,
    counting,
    dots,
    layout,
    line,
    numbered,
    positions,
    spread,
    stacked,
    text,
    thin,
    thinned,
)
from prequent_report.view import View, metric_title

_COMPONENTS = 12
_MARKS = 800
_PARTS = 6
"""Loss curves for one forecaster, which may have a network for each series or step."""
_EPOCHS = 100
_TRIALS = 500
_INPUTS = 20


def components(view: View, name: str) -> Chart | None:
    explanation = view.explanation(name)
    if explanation.components is None or explanation.components.empty:
        return None
    frame = explanation.components.iloc[:, :_COMPONENTS]
    titles = [text(column, 16) for column in frame.columns]
    style = {"color": view.colours[name], "width": 1.3}
    data = [
        line(frame.index, values, title, style, yaxis=numbered("y", row))
        for row, (title, values) in enumerate(zip(titles, frame.to_numpy().T, strict=True))
    ]
    spec = view.result.forecasters.get(name)
    how = (
        "The whole series was split at once, so each value draws on later readings."
        if spec and "decomposition" in spec.lookahead
        else "Each value was worked out from readings up to its own time only."
    )
    caption = (
        f"The parts into which {view.label(name)} splits the latest {len(frame):,} steps"
        f"{view.of(explanation.series)}. {how}"
    )
    if spec and spec.transforms:
        caption += " Its transforms come first, and may change the unit."
    if (count := explanation.components.shape[1]) > _COMPONENTS:
        caption += f" The first {_COMPONENTS} of {count} are shown."
    return Chart(caption, data, stacked(view.time_axis(frame.index), titles, 110, showlegend=False))


def cleaning(view: View, name: str) -> Chart | None:
    explanation = view.explanation(name)
    if (frame := explanation.cleaning) is None:
        return None
    raw, filled = frame["raw"].to_numpy(), frame["filled"].to_numpy()
    removed, gaps = frame["removed"].to_numpy(), np.isnan(raw)

    def marks(label: str, where: Mask, values: np.ndarray, marker: Spec, y: str) -> list[Spec]:
        places = np.flatnonzero(where)
        if len(places) > _MARKS:
            places = np.intersect1d(places, thin(np.where(where, values, np.nan), _MARKS))
        x = positions(frame.index[places])
        return [dots(x, values[places], label, marker, yaxis=y)] if len(places) else []

    style = {"color": GREY, "width": 1}
    data = [
        line(frame.index, raw, "as read", style, showlegend=False),
        line(frame.index, filled, "cleaned", style, showlegend=False, yaxis="y2"),
        *marks("removed", removed, raw, {"color": RED, "symbol": "x", "size": 6}, "y"),
        *marks("filled in", removed | gaps, filled, {"color": view.colours[name], "size": 5}, "y2"),
    ]
    counts = {"missing": gaps.sum(), "removed": removed.sum()}
    lacking = " and ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    caption = (
        f"The {len(raw):,} steps{view.of(explanation.series)} before and after cleaning for "
        f"{view.label(name)}, with {lacking} filled in. Scores use the original readings."
        f"{thinned(len(raw))}"
    )
    titles = [f"{view.target}<br>before", f"{view.target}<br>after"]
    return Chart(caption, data, stacked(view.time_axis(frame.index), titles, 190))


def contributions(view: View, name: str) -> Chart | None:
    explanation = view.explanation(name)
    if explanation.contributions is None or explanation.contributions.empty:
        return None
    # As shares, since a transform may have changed the target's unit.
    total = explanation.contributions.sum()
    moved = 100 * explanation.contributions.iloc[:_INPUTS] / (total or 1)
    marker = {"color": view.colours[name], "pattern": {"shape": "/" * (name in view.lookahead)}}
    labels = [text(each) for each in moved.index]
    data, frame = bars(np.asarray(moved, float), labels, marker, "Share of the total effect (%)")
    data[0] |= {"texttemplate": "%{x:.1f}%", "textposition": "outside", "hoverinfo": "skip"}
    subject = f"the forecasts{view.of(explanation.series)} by {view.label(name)}"
    caption = (
        f"How far {subject} move when one input is shuffled. "
        "It leans most on the longest bar, which need not be a cause."
    )
    if not total:
        caption, frame["xaxis"]["range"] = f"Shuffling an input never changed {subject}.", [0, 100]
    if "level" in moved.index and "level" not in view.result.table.columns:
        caption += " “level” is how high the series stands against its training mean."
    if (count := len(explanation.contributions)) > _INPUTS:
        caption += f" The first {_INPUTS} of {count:,} inputs are shown."
    return Chart(caption, data, frame)


def losses(view: View, held_out: bool) -> Chart | None:
    curves: dict[str, dict[str, list[Epoch]]] = {}
    for epoch in view.result.epochs:
        if not held_out or epoch.held_out is not None:
            curves.setdefault(epoch.forecaster, {}).setdefault(epoch.part, []).append(epoch)
    data: list[Spec] = []
    for name in (name for name in view.drawn if name in curves):
        for place, (part, epochs) in enumerate(sorted(curves[name].items())[:_PARTS]):
            x = pd.Index([each.epoch for each in epochs])
            y = np.array([each.held_out if held_out else each.loss for each in epochs], float)
            curve = line(x, y, view.legend(name), view.style(name), _EPOCHS, text=text(part))
            data.append(curve | {"legendgroup": text(name), "showlegend": not place})
    if not data:
        return None
    rows = "rows held out from training" if held_out else "its training rows"
    caption = f"Each network's error on {rows}, after each pass. It should fall, then level off."
    if (most := max(map(len, curves.values()))) > 1:
        cap = f", up to {_PARTS}" if most > _PARTS else ""
        caption += f" A forecaster with several networks has a line for each{cap}."
    positive = not any((trace["y"] <= 0).any() for trace in data)
    scale = axis("Loss (log scale)", type="log", tickformat=".3~g") if positive else axis("Loss")
    passes = counting("Epoch (a pass over the data)", max(each["x"].max() for each in data))
    return Chart(caption, data, layout(passes, scale, hovermode="closest"))


def search(view: View, name: str) -> list[Trial]:
    """A forecaster's trials. Where groups of series were tuned apart, the first group's."""
    own = [trial for trial in view.result.trials if trial.forecaster == name]
    return [trial for place, trial in enumerate(own, 1) if trial.number == place]


def trials(view: View, name: str) -> Chart | None:
    tried = search(view, name)
    values = np.array([trial.value for trial in tried], float)
    if np.isnan(values).all():
        return None
    sign = -1 if view.result.metric.better == "higher" else 1
    numbers, colour = pd.RangeIndex(1, len(tried) + 1), view.colours[name]
    kept = spread(len(tried), _TRIALS)
    options = [
        "<br>".join(text(f"{key} = {value}") for key, value in tried[place].options.items())
        for place in kept
    ]
    best = sign * np.fmin.accumulate(sign * values)
    marker = {"color": colour, "opacity": 0.5, "size": 8}
    data = [
        dots(kept + 1, values[kept], "a trial", marker, hovertext=options),
        line(numbers, best, "best so far", {"color": colour, "shape": "hv"}, _TRIALS, mode="lines"),
    ]
    baseline = np.array([tried[0].baseline] * 2, float)
    if not np.isnan(baseline[0]):
        style = {"color": INK, "dash": "dash", "width": 1}
        data.append(line(numbers[[0, -1]], baseline, "best baseline", style, mode="lines"))
    title = metric_title(tried[0].metric)
    y = axis(f"{text(title)} ({view.result.metric.better} is better)")
    caption = (
        f"The {len(tried):,} settings that {view.label(name)} tried, scored inside the training "
        "span. Point at one to see it."
    )
    # One diverged trial would flatten all the others.
    top = 4 * np.nanmax([np.nanquantile(values, 0.25), *baseline])
    if sign > 0 and np.nanmin(values) > 0 and (above := int((values > top).sum())):
        y["range"] = [0, top]
        caption += f" {above:,} scored too badly to fit the scale."
    if failed := int(np.isnan(values).sum()):
        caption += f" {failed:,} failed."
    return Chart(caption, data, layout(counting("Trial", len(tried)), y, hovermode="closest"))
