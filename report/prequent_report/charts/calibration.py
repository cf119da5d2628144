"""Whether intervals held, and chances came true, as often as they said."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np
import pandas as pd

from prequent import Floats, Mask
from prequent_report import fan
from prequent_report.drawing import GREY, Chart, Spec, axis, counting, layout, line, number
from prequent_report.view import View

_BANDS = 4
_STEPS = 120
_BINS = 10
_COLOURS = ("#173f73", "#1aa3c4", "#7552c7", "#1b9e77", "#e07b00", "#c2408a", "#8c5a2b", "#b3a100")


def by_step(view: View, name: str) -> Chart | None:
    steps = np.array(view.task.steps)
    if len(steps) < 2:
        return None
    # Along a long horizon, each point stands for a run of steps.
    firsts = np.arange(0, len(steps), -(-len(steps) // _STEPS))
    x = counting("Steps ahead", len(steps))

    def count(marked: Mask) -> np.ndarray:
        return np.add.reduceat(marked.sum(axis=0), firsts)

    return _coverage(view, name, steps[firsts], count, x, "by how far ahead they were forecast")


def by_hour(view: View, name: str) -> Chart | None:
    if (hours := view.hours) is None:
        return None

    def count(marked: Mask) -> np.ndarray:
        return np.bincount(hours[marked], minlength=24)

    ticks = range(0, 24, 3)
    x = axis("Time of day", tickvals=list(ticks), ticktext=[f"{each:02}:00" for each in ticks])
    return _coverage(view, name, np.arange(24), count, x, "by the hour of the reading")


def reliability(view: View, name: str, question: str | None = None) -> Chart | None:
    """Of a question's chance or, with none, of the chance of a rise."""
    outcomes = view.result.outcomes[name]
    if question is not None:
        chances, actual = outcomes.answers[question].forecast, outcomes.answers[question].actual
    elif outcomes.probability is not None:
        chances, actual = outcomes.probability, outcomes.actual
    else:
        return None
    if not (real := ~np.isnan(chances + actual)).any():
        return None
    chances, actual = chances[real], actual[real]
    # Over the chances that were given, so that those of a rare event are still told apart.
    span = (chances.min(), max(chances.max(), chances.min() + 0.2))
    counts, said, came = (
        np.histogram(chances, _BINS, span, weights=each)[0] for each in (None, chances, actual)
    )
    counts, said, came = (each[counts > 0] for each in (counts, said, came))
    groups = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": said / counts,
        "y": came / counts,
        "customdata": counts,
        "name": view.legend(name),
        "line": {"width": 1.2, **view.style(name)},
        "marker": {"size": 6 + 16 * np.sqrt(counts / counts.max()), "opacity": 0.9},
        "cliponaxis": False,
        "hovertemplate": "%{customdata:,} chances near %{x:.0%}: %{y:.0%} came true<extra></extra>",
    }
    shares = {"range": [-0.03, 1.03], "tickformat": ".0%", "dtick": 0.2}
    x = axis("Chance given", domain=[0, 0.6], **shares)
    frame = layout(x, axis("How often it happened", **shares), 400, showlegend=False)
    frame |= {"hovermode": "closest", "shapes": [_rule(GREY, x0=0, y0=0, x1=1, y1=1)]}
    event = "a rise" if question is None else view.event(question)
    score, steady = brier(chances, actual)
    caption = (
        f"The chances that {view.label(name)} gave of {event}, in groups, against how often it "
        "happened. Honest chances lie on the dotted line; a larger dot holds more of them. "
        f"The Brier score is {number(score, 3)}, against {number(steady, 3)} for always saying "
        f"{actual.mean():.1%}, its share of the test. Lower is better."
    )
    return Chart(caption, [groups], frame)


def brier(chances: Floats, actual: Floats) -> tuple[float, float]:
    """Of these chances, and of the best that never change. Neither array may hold NaN."""
    return float(((chances - actual) ** 2).mean()), float(actual.var())


def _coverage(
    view: View, name: str, places: np.ndarray, count: Callable[[Mask], np.ndarray], x: Spec, by: str
) -> Chart | None:
    outcomes, data, rules, tied = view.result.outcomes[name], [], [], False
    shown = fan.bands(outcomes.quantiles, view.task.levels, _BANDS)
    for band, colour in zip(shown, itertools.cycle(_COLOURS)):
        held, scored = map(count, band.held(outcomes.actual, outcomes.quantiles))
        if not (some := scored > 0).any():
            continue
        label = band.name if band.low else f"at or below {band.name}"
        data.append(
            line(pd.Index(places[some]), held[some] / scored[some], label, {"color": colour})
        )
        rules.append(_rule(colour, x0=0, x1=1, xref="paper", y0=band.share, y1=band.share))
        ties = (outcomes.actual == outcomes.quantiles[band.low or band.high]).sum()
        tied = tied or ties > 0.01 * scored.sum()
    if not data:
        return None
    lowest = min(*(each["y"].min() for each in data), *(each["y0"] for each in rules))
    y = axis("Readings held", tickformat=".0%", hoverformat=".1%", range=[lowest - 0.1, 1.02])
    caption = (
        f"The share of readings in the test that {view.label(name)} held, {by}. "
        "Each line should run along the dotted one of its colour."
    )
    if tied:
        caption += " A reading that equals a bound counts as held, so these may rightly run higher."
    return Chart(caption, data, layout(x, y, 330, shapes=rules))


def _rule(colour: str, **ends: object) -> Spec:
    style = {"color": colour, "dash": "dot", "width": 1.2}
    return {"type": "line", "layer": "below", "line": style, **ends}
