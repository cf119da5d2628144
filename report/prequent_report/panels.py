"""What the page of many series opens on: accuracy by level, the largest misses, and a search."""

from __future__ import annotations

import base64
import json
import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prequent import Floats
from prequent_report.accuracy import by_level
from prequent_report.drawing import number
from prequent_report.tables import Row, Table, percent
from prequent_report.view import View

_MISSES = 10
_SLIGHT = 0.001
"""A share that one decimal would not show."""
_FIGURES = {"reading": "Mean reading", "miss": "Mean miss", "wape": "WAPE", "bias": "Bias"}
_SKETCH_POINTS = 1_500_000
"""Shared by all series and targets. A point takes a byte before it is packed."""
_SKETCH_STEPS = 40
_FEWEST_STEPS = 8
_SHADES = 63
"""The heights in a sketch, from 1 up. 0 is a gap."""


@dataclass(frozen=True)
class Finder:
    """A search over all series. `finder.js` unpacks it when it is first used."""

    caption: str
    head: list[str]
    names: str
    """A JSON list. It and the next two are deflated, and in base64."""
    figures: str
    """Single-precision numbers: all series' for the first column after the name, and so on."""
    sketches: str
    """For each series, the heights of its readings and then of its forecasts."""
    formats: list[str]


def levels(view: View) -> Table:
    best, baseline = view.result.best, view.baseline
    ours, theirs = by_level(view.result, best), by_level(view.result, baseline)
    rows = [
        Row(
            each["level"]
            if view.result.run.data.totals
            else "A sample"
            if view.result.partitioned
            else "All series",
            [f"{each['series']:,}", _share(each["wape"]), _signed(each["bias"])]
            + [_share(other)] * (best != baseline),
        )
        for each, other in zip(ours.to_dict("records"), theirs["wape"], strict=True)
    ]
    caption = (
        f"How {best} fared in the test. WAPE is all misses together as a share of all readings. "
        "Bias is how far the forecasts ran above the readings, or below if it is negative."
    )
    head = ["Level", "Series", "WAPE", "Bias", *[f"WAPE of {baseline}"] * (best != baseline)]
    return Table(caption, head, rows)


def misses(view: View) -> Table:
    largest, whole = view.misses.head(_MISSES), view.misses.sum() or np.nan
    rows = []
    for name, size in largest.items():
        reading, miss, wape, bias = view.accuracy.loc[[name], list(_FIGURES)].to_numpy()[0]
        share = f"{size / whole:.3%}" if size / whole < _SLIGHT else percent(size / whole)
        cells = [number(reading), number(miss), _share(wape), _signed(bias), share]
        rows.append(Row(str(name), cells))
    caption = f"The series on which {view.result.best} missed by most, summed over the test."
    caption += " They are of the sample alone." * bool(view.result.partitioned)
    caption += " Totals are left out." * bool(view.result.run.data.totals)
    if len(largest) < len(view.misses) and whole > 0:
        share = percent(largest.sum() / whole)
        caption += f" These {len(largest)} of {len(view.misses):,} make up {share} of all misses."
    return Table(caption, ["Series", *_FIGURES.values(), "Share of all misses"], rows)


def finder(view: View, forecast: pd.DataFrame | None) -> Finder:
    """The series are in the order of their misses, which is that of the search's hits."""
    table = view.accuracy.rename(columns=_FIGURES)
    order = np.argsort(-(table["Mean miss"] * table["count"]).to_numpy(), kind="stable")
    table = table[list(_FIGURES.values())]
    formats = ["number", "number", "share", "signed"]
    which = "a sample of" if view.result.partitioned else "all"
    caption = (
        f"Search {which} {len(table):,} series. The misses are {view.result.best}'s in the test"
    )
    if forecast is not None and len(forecast):
        ahead = forecast.groupby("series")["forecast"].mean().reindex(table.index)
        table, formats = table.assign(**{"Mean forecast now": ahead}), [*formats, "number"]
    steps = min(_SKETCH_STEPS, _SKETCH_POINTS // (2 * len(table) * view.sharing))
    drawn = steps >= _FEWEST_STEPS
    if drawn:
        caption += ". The sketch has the end of the test: readings in grey, and forecasts in blue"
    return Finder(
        f"{caption}.",
        ["Series", *table.columns, *["End of the test"] * drawn],
        _deflated(json.dumps(table.index[order].tolist()).encode()),
        _deflated(table.to_numpy("<f4")[order].T.tobytes()),
        _deflated(_sketches(view, steps)[order].tobytes() if drawn else b""),
        formats,
    )


def _sketches(view: View, points: int) -> np.ndarray:
    """`(series, 2, points)`: readings up to the last step tested, and the latest forecast of each.

    Where that is more steps than points, a point is the mean of several.
    """
    outcomes, steps = view.outcomes, np.array(view.task.steps)
    width = -(-2 * len(steps) // points)
    length, count = width * points, len(outcomes.names)
    rows = view.result.origins["row"].to_numpy()
    ends = np.full(count, -1)
    ends[outcomes.series] = rows + steps[-1]
    lines = np.full((count, 2, length), np.nan)
    table = view.result.table
    assert isinstance(table.index, pd.MultiIndex)
    places = ends[:, None] + np.arange(1 - length, 1)
    own = (places >= 0) & (table.index.codes[0][places.clip(0)] == np.arange(count)[:, None])
    lines[:, 0][own] = table.iloc[:, 0].to_numpy()[places[own]]
    # Origins that lie a whole number of horizons before the last, so that all steps are seen.
    back = np.rint((ends[outcomes.series] - steps[-1] - rows) / view.task.stride)
    chosen = np.flatnonzero(back % -(-len(steps) // view.task.stride) == 0)
    series = outcomes.series[chosen]
    for column, step in enumerate(steps):
        at = rows[chosen] + step - ends[series] + length - 1
        lines[series[at >= 0], 1, at[at >= 0]] = outcomes.forecast[chosen[at >= 0], column]
    return _heights(lines.reshape(count, 2, points, width))


def _heights(groups: Floats) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        means = np.nansum(groups, axis=3) / (~np.isnan(groups)).sum(axis=3)
        low, high = (each.reduce(means, (1, 2), keepdims=True) for each in (np.fmin, np.fmax))
        heights = 1 + (_SHADES - 1) * (means - low) / np.where(high > low, high - low, 1)
    return np.asarray(np.nan_to_num(heights).round(), np.uint8)


def _deflated(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content)).decode()


def _share(value: float) -> str:
    return percent(value / 100)


def _signed(value: float) -> str:
    return "+" * bool(value > 0) + _share(value)
