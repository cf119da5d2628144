"""The baselines and metrics of a run, and applying a metric."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from prequent.contracts.metric import Metric, Outcomes, Score
from prequent.contracts.plugin import Task
from prequent.discovery.part import Part
from prequent.discovery.registry import Registry
from prequent.errors import InputError, PluginError
from prequent.spec.forecaster import Forecaster
from prequent.spec.run import BASELINES, baseline
from prequent.spec.section import PluginSpec


def baselines(task: Task) -> dict[str, Forecaster]:
    seasonal = task.season and task.horizon
    return {name: baseline(name) for name in BASELINES[: 2 if seasonal else 1]}


def ranking(specs: Sequence[PluginSpec], task: Task, registry: Registry) -> list[Part[Metric]]:
    """The run's metrics, led by the first that can rank forecasters. One is added if none can."""
    metrics: list[Part[Metric]] = [
        Part.build(registry, Metric, spec, "metrics", index) for index, spec in enumerate(specs)
    ]
    leader = next((metric for metric in metrics if metric.plugin.better), None)
    if leader is None:
        default = PluginSpec(name="accuracy" if task.predict == "direction" else "mae")
        leader = Part.build(registry, Metric, default, "metrics")
    ordered = [leader, *(metric for metric in metrics if metric is not leader)]
    return [metric.prepared(task) for metric in ordered]


def tuning_metric(specs: Sequence[PluginSpec], task: Task, registry: Registry) -> Part[Metric]:
    """The ranking metric; or the default, if that needs intervals, which inner backtests lack."""
    leader = ranking(specs, task, registry)[0]
    try:
        return leader.prepared(replace(task, levels=()))
    except InputError:
        return ranking((), task, registry)[0]


def scores(metric: Part[Metric], outcomes: Outcomes) -> dict[str, Score]:
    """A metric's scores by the names they are listed under."""
    with metric.blamed():
        answer = metric.plugin.score(outcomes)
    named: dict[str, Any] = dict(answer) if isinstance(answer, Mapping) else {metric.name: answer}
    steps = outcomes.actual.shape[1:]
    for score in list(named.values()) or [None]:
        if not isinstance(score, Score) or {np.shape(score.steps), np.shape(score.counts)} != {
            steps
        }:
            raise PluginError(f"{metric} did not return a Score with one value for each step.")
        if np.isinf(score.steps).any() or np.isinf(score.overall):
            raise PluginError(f"{metric} returned an infinite score. Undefined is NaN.")
    return named
