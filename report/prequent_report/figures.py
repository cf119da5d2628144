"""The report's figures for notebooks. One that does not apply to the run raises `InputError`.

Where `series` is left out, it is the first that was tested. Where `forecaster` is, it is the best
that the figure applies to. The line that explains a figure is its `layout.meta["caption"]`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

import pandas as pd

from prequent import InputError, Result, suggest
from prequent_report.charts import calibration, columns, fans, fits, forecasts, scores
from prequent_report.drawing import Chart
from prequent_report.exporting import save
from prequent_report.view import View

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

__all__ = [
    "answers",
    "backtest",
    "cleaning",
    "components",
    "confusion",
    "contributions",
    "correlation",
    "coverage",
    "decay",
    "error",
    "fan",
    "features",
    "forecast",
    "history",
    "losses",
    "ranking",
    "reliability",
    "save",
    "trials",
]

_QUANTILES = "`levels` or `quantiles`"


def ranking(result: Result) -> Figure:
    """Each forecaster's overall score under the ranking metric."""
    return _figure(scores.ranking(View(result)), "a ranking metric that is defined")


def forecast(result: Result, forecast: pd.DataFrame, series: str | None = None) -> Figure:
    """The frame from `Fitted.forecast()`, with its intervals, after the latest readings."""
    view = View(result)
    chart = forecasts.forecast(view, forecast, _series(view, series))
    return _figure(chart, "a forecast of values for this series")


def backtest(result: Result, step: int | None = None, series: str | None = None) -> Figure:
    """The test's forecasts for one step, the first if left out, beside what happened."""
    view = View(result)
    step = _step(view, step)
    return _figure(forecasts.backtest(view, _tested(view, series), step, latest=False))


def fan(
    result: Result,
    step: int | None = None,
    series: str | None = None,
    forecaster: str | None = None,
) -> Figure:
    """The test's latest quantiles for one step, the first if left out, beside what happened."""
    view = View(result)
    draw = partial(fans.backtest, step=_step(view, step), series=_tested(view, series))
    return _first(draw, result, forecaster, _QUANTILES)


def coverage(
    result: Result, by: Literal["step", "hour"] = "step", forecaster: str | None = None
) -> Figure:
    """The share of readings that each interval and quantile held, by step or by hour of the day."""
    ways = {
        "step": (calibration.by_step, "a horizon of 2 or more"),
        "hour": (calibration.by_hour, "a clock finer than days"),
    }
    if by not in ways:
        raise InputError(f"There is no coverage by {by!r}. {suggest(by, ways)}")
    draw, need = ways[by]
    return _first(draw, result, forecaster, f"{_QUANTILES}, and {need}")


def answers(
    result: Result,
    question: str | None = None,
    series: str | None = None,
    forecaster: str | None = None,
) -> Figure:
    """The test's latest answers to a question, the first if left out, beside what happened."""
    view = View(result)
    if (question := _question(view, question, ("total", "below", "above"))) is None:
        return _figure(None, "`questions`")
    draw = partial(fans.answers, question=question, series=_tested(view, series))
    return _first(draw, result, forecaster, "`questions`")


def reliability(
    result: Result, question: str | None = None, forecaster: str | None = None
) -> Figure:
    """How often chances came true: those of a rise, or a question's, the first if left out."""
    question = _question(View(result), question, ("below", "above"))
    draw = partial(calibration.reliability, question=question)
    return _first(draw, result, forecaster, "`predict: direction`, or a `below` or `above`")


def error(result: Result, metric: str | None = None) -> Figure:
    """One of the metrics in `result.scores` at each step: the ranking metric if left out."""
    labels = list(result.scores["metric"].unique())
    if metric is not None and metric not in labels:
        raise InputError(f"The run has no metric {metric!r}. {suggest(metric, labels)}")
    chart = scores.error(View(result), metric or result.metric_name)
    return _figure(chart, "a horizon of 2 or more, and a metric that is defined")


def decay(result: Result, metric: str = "mae") -> Figure:
    """How much `mae` or `mse` grows from each step to the next, in percent."""
    if metric not in scores.DECAYS:
        raise InputError(f"There is no decay for {metric!r}. {suggest(metric, scores.DECAYS)}")
    return _figure(scores.decay(View(result), metric), "errors in values at 2 or more steps")


def components(result: Result, forecaster: str | None = None) -> Figure:
    """The latest steps' components, each as decomposed at its own time."""
    return _first(fits.components, result, forecaster, "a forecaster with a decomposer")


def cleaning(result: Result, forecaster: str | None = None) -> Figure:
    """The series before and after readings were removed and gaps filled."""
    return _first(fits.cleaning, result, forecaster, "gaps, or readings that a transform removed")


def history(result: Result, series: str | None = None) -> Figure:
    """One whole series, with its test span shaded."""
    view = View(result)
    return _figure(columns.history(view, _series(view, series)))


def correlation(result: Result) -> Figure:
    """Pearson's r between the target, the `past` and the `known` columns."""
    return _figure(columns.correlation(View(result)), "`past` or `known` columns")


def features(result: Result) -> Figure:
    """The target against each `past` column."""
    return _figure(columns.features(View(result)), "`past` columns")


def losses(result: Result, held_out: bool = False) -> Figure:
    """Each network's loss by epoch, on its training rows or on those held out."""
    need = "a network that holds rows out" if held_out else "a model that trains in epochs"
    return _figure(fits.losses(View(result), held_out), need)


def trials(result: Result, forecaster: str | None = None) -> Figure:
    """Each tuning trial's score, the best so far and the baseline's."""
    return _first(fits.trials, result, forecaster, "a forecaster with `tune`")


def confusion(result: Result, forecaster: str | None = None) -> Figure:
    """Directions forecast against directions that happened, over all steps."""
    return _first(scores.confusion, result, forecaster, "`predict: direction`")


def contributions(result: Result, forecaster: str | None = None) -> Figure:
    """How far forecasts move when each input is shuffled."""
    return _first(fits.contributions, result, forecaster, "a window model and 2 or more origins")


def _series(view: View, series: str | None) -> str:
    return view.tested[0] if series is None else series


def _tested(view: View, series: str | None) -> str:
    series = _series(view, series)
    if series not in view.tested:
        why = "is not in the result's sample" if view.result.partitioned else "was not tested"
        raise InputError(f"The series {series!r} {why}. {suggest(series, view.tested)}")
    return series


def _step(view: View, step: int | None) -> int:
    steps = view.task.steps
    if step is not None and step not in steps:
        raise InputError(f"There is no step {step!r}. Give one from {steps[0]} to {steps[-1]}.")
    return step or steps[0]


def _question(view: View, name: str | None, kinds: tuple[str, ...]) -> str | None:
    names = [each.name for each in view.task.questions if each.kind in kinds]
    if name is not None and name not in names:
        raise InputError(f"This figure has no question {name!r}. {suggest(name, names)}")
    return next(iter(names), None) if name is None else name


def _first(
    draw: Callable[[View, str], Chart | None], result: Result, forecaster: str | None, need: str
) -> Figure:
    view = View(result)
    if forecaster is not None and forecaster not in view.names:
        problem = f"There is no forecaster {forecaster!r}."
        raise InputError(f"{problem} {suggest(forecaster, view.names)}")
    by_rank = sorted(view.names, key=lambda name: name in result.baselines)
    charts = (draw(view, name) for name in (by_rank if forecaster is None else [forecaster]))
    return _figure(next(filter(None, charts), None), need)


def _figure(chart: Chart | None, need: str = "") -> Figure:
    # Imported here, since the page is made without it.
    from plotly.graph_objects import Figure

    if chart is None:
        raise InputError(f"There is nothing to draw: this figure needs {need}.")
    return Figure(
        chart.data, chart.layout | {"template": "none", "meta": {"caption": chart.caption}}
    )
