"""The baselines and metrics of a run, and applying a metric."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from prequent.arrays import Ints
from prequent.contracts.context import Context
from prequent.contracts.metric import Metric, Outcomes, Score
from prequent.contracts.plugin import Plugins, Task
from prequent.discovery.identity import identity
from prequent.discovery.part import Part
from prequent.errors import InputError, PluginError
from prequent.filling import Filled
from prequent.panel import Panel
from prequent.spec.forecaster import Forecaster
from prequent.spec.run import BASELINES, baseline
from prequent.spec.section import PluginSpec


def baselines(task: Task) -> dict[str, Forecaster]:
    seasonal = task.season and task.horizon
    return {name: baseline(name) for name in BASELINES[: 2 if seasonal else 1]}


def ranking(specs: Sequence[PluginSpec], task: Task, registry: Plugins) -> list[Part[Metric]]:
    """The run's metrics, led by the first that can rank forecasters. One is added if none can."""
    metrics: list[Part[Metric]] = [
        Part.build(registry, Metric, spec, "metrics", index) for index, spec in enumerate(specs)
    ]
    leader = next((metric for metric in metrics if metric.plugin.better), None)
    if leader is None:
        # Where most readings are 0, absolute error rewards forecasting nothing.
        default = "accuracy" if task.predict == "direction" else "rmsse" if task.sparse else "mae"
        leader = Part.build(registry, Metric, PluginSpec(name=default), "metrics")
    ordered = [leader, *(metric for metric in metrics if metric is not leader)]
    return [metric.prepared(task) for metric in ordered]


def tuning_metric(context: Context) -> Part[Metric]:
    """The ranking metric; or the default, where a member's task does not suit it."""
    task, registry = context.task, context.registry
    try:
        leader = ranking([context.metric] if context.metric else (), task, registry)[0]
        return leader if leader.plugin.probabilistic else leader.prepared(task.bare)
    except InputError:
        return ranking((), task, registry)[0]


def truth(panel: Panel, origins: Ints, task: Task) -> Outcomes:
    """What happened after each origin, as the outcomes of a perfect forecast."""
    actual = np.empty((len(origins), len(task.steps)))
    for column, step in enumerate(task.steps):
        actual[:, column] = panel.values[origins + step, 0]
    if task.predict == "direction":
        rose = actual > Filled(panel).target.trailing(origins, 1)
        actual = np.where(np.isnan(actual), np.nan, rose)
    actual.flags.writeable = False
    series = panel.series_of(origins)
    stops = panel.ends
    tested, firsts = np.unique(series, return_index=True)
    stops[tested] = origins[firsts] + min(task.horizon, 1)
    spans = zip(panel.starts.tolist(), stops.tolist(), strict=True)
    training = [panel.values[start:stop, 0] for start, stop in spans]
    return Outcomes(actual, actual, series, panel.names, training, task.season)


def overall_loss(metric: Part[Metric], outcomes: Outcomes) -> float:
    """The metric's overall value, turned so that lower is better. Undefined is infinite."""
    value = next(iter(scores(metric, outcomes).values())).overall
    return math.inf if math.isnan(value) else -value if metric.plugin.better == "higher" else value


def all_scores(
    metrics: Sequence[Part[Metric]],
    outcomes: Outcomes,
    apply: Callable[[Part[Metric], Outcomes], dict[str, Score]] | None = None,
) -> dict[str, Score]:
    """Where several would share a name, each is listed with the options that it was given."""
    apply = apply or scores
    found = [(metric, *each) for metric in metrics for each in apply(metric, outcomes).items()]
    if len(named := {label: score for _, label, score in found}) == len(found):
        return named
    owners: dict[str, set[object]] = {}
    for metric, label, _ in found:
        owners.setdefault(label, set()).add(identity(metric))
    named = {}
    for metric, label, score in found:
        options = metric.plugin.model_dump(by_alias=True, exclude_defaults=True)
        apart = ", ".join(f"{option}={value}" for option, value in options.items())
        if len(owners[label]) > 1 and (apart or label in named):
            label = f"{label}({apart or metric.name})"
        named[label] = score
    return named


def scores(metric: Part[Metric], outcomes: Outcomes) -> dict[str, Score]:
    """A metric's scores by the names they are listed under."""
    with metric.blamed():
        answer = metric.plugin.score(outcomes)
    return checked_scores(metric, answer, outcomes.actual.shape[1], "step")


def scores_by_series(metric: Part[Metric], outcomes: Outcomes) -> dict[str, Score]:
    """As `scores`, with each series that has rows in the place of a step."""
    edges = np.flatnonzero(np.diff(outcomes.series, prepend=-1, append=-1)).tolist()
    count = len(edges) - 1
    with metric.blamed():
        answer = metric.plugin.score_by_series(outcomes)
    if answer is not None:
        return checked_scores(metric, answer, count, "series")
    named: dict[str, Score] = {}
    for place, (first, stop) in enumerate(pairwise(edges)):
        part, series = outcomes.select(slice(first, stop)), outcomes.series[first]
        own = {key: getattr(part, key)[series : series + 1] for key in ("names", "training")}
        for label, score in scores(metric, replace(part, series=part.series * 0, **own)).items():
            if label not in named:
                named[label] = Score(np.full(count, np.nan), np.nan, np.zeros(count, np.int64))
            named[label].steps[place], named[label].counts[place] = (
                score.overall,
                score.counts.sum(),
            )
    return named


def checked_scores(metric: Part[Metric], answer: object, count: int, what: str) -> dict[str, Score]:
    named: dict[str, Any] = dict(answer) if isinstance(answer, Mapping) else {metric.name: answer}
    for score in list(named.values()) or [None]:
        if not isinstance(score, Score) or {np.shape(score.steps), np.shape(score.counts)} != {
            (count,)
        }:
            raise PluginError(f"{metric} did not return a Score with one value for each {what}.")
        if np.isinf(score.steps).any() or np.isinf(score.overall):
            raise PluginError(f"{metric} returned an infinite score. Undefined is NaN.")
    return named
