"""Tables of the answers to a run's questions, beside how such answers fared in the test."""

from __future__ import annotations

import numpy as np
import pandas as pd

from prequent import Answer, Floats
from prequent_report import fan
from prequent_report.charts.calibration import brier
from prequent_report.drawing import number
from prequent_report.tables import BANDS, Row, Table, band_cell, percent
from prequent_report.view import View


def table(view: View, name: str, question: str, live: pd.DataFrame | None) -> Table:
    """A row for each series that is shown. `live` is the frame from `Fitted.answers()`."""
    answer = view.result.outcomes[name].answers[question]
    is_total = answer.question.kind == "total"
    bands = fan.listed(view.task.levels, view.task.quantiles, BANDS)
    spans = {
        each: view.rows(each) for each in view.shown if live is not None or each in view.tested
    }
    if len(view.tested) > 1:
        spans[f"All {len(view.tested):,} series"] = slice(None)
    rows = []
    for series, span in spans.items():
        now = (
            live
            if live is None
            else live[live["question"].eq(question) & live["series"].eq(series)]
        )
        cells = _total(answer, span, now, bands) if is_total else _chance(answer, span, now)
        stood_in = now is not None and now["fallback"].any()
        rows.append(Row(series, cells, detail="naive stood in" if stood_in else ""))
    if is_total:
        head = ["Mean", *(band.name for band in bands)]
        caption = f"“{question}” is {view.event(question)}, as {view.label(name)} has it. "
        caption += (
            "Each cell has the answer now and, under it, " if live is not None else "Shown is "
        )
        caption += "how such answers fared in the test: the average miss"
        caption += (
            ", or how often the total was inside the interval or at most the quantile" * bool(bands)
        )
        return Table(caption + ".", ["Series", *head], rows)
    head = ["Mean chance in the test", "Happened", "Brier score", "Brier of a constant"]
    caption = (
        f"“{question}” is the chance of {view.event(question)}, as {view.label(name)} has it. "
        "The Brier score is the average squared miss of a chance in the test. "
        "It should be under that of the best chance that never changes."
    )
    return Table(caption, ["Series", *["Chance now"][: live is not None], *head], rows)


def _total(
    answer: Answer, rows: slice, now: pd.DataFrame | None, bands: list[fan.Band]
) -> list[str]:
    actual, quantiles = answer.actual[rows], {p: q[rows] for p, q in answer.quantiles.items()}
    fared = [f"off by {number(_mean(np.abs(actual - answer.forecast[rows])))}"]
    for held, scored in (band.held(actual, quantiles) for band in bands):
        fared.append(f"held {percent(_mean(held[scored].astype(float)))}")
    if now is None or now.empty:
        return fared
    given = fan.quantiles_in(now)
    said = [number(now["forecast"].iloc[0]), *(band_cell(band, given, 0, 4) for band in bands)]
    return ["\n".join(pair) for pair in zip(said, fared, strict=True)]


def _chance(answer: Answer, rows: slice, now: pd.DataFrame | None) -> list[str]:
    real = ~np.isnan(answer.forecast[rows] + answer.actual[rows])
    chances, actual = answer.forecast[rows][real], answer.actual[rows][real]
    scores = brier(chances, actual) if real.any() else (np.nan, np.nan)
    said = [] if now is None else ["" if now.empty else percent(now["forecast"].iloc[0])]
    shares = (percent(_mean(each)) for each in (chances, actual))
    return [*said, *shares, *(number(round(each, 4), 3) for each in scores)]


def _mean(values: Floats) -> float:
    real = values[~np.isnan(values)]
    return float(real.mean()) if len(real) else np.nan
