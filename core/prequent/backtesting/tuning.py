"""Choosing a forecaster's options inside its training span."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from prequent.backtesting.folds import Cohort, last_steps
from prequent.backtesting.scoring import baselines, ranking, scores
from prequent.contracts.metric import Outcomes
from prequent.contracts.tuner import Range, Tuner
from prequent.data.panel import Panel
from prequent.discovery.part import Part
from prequent.discovery.registry import Registry
from prequent.errors import InputError, PluginError, under
from prequent.events import Trial
from prequent.fitting.plan import Plan
from prequent.fitting.session import Session
from prequent.spec.forecaster import Forecaster
from prequent.spec.section import validate

InnerBacktest = Callable[[Session, Plan, Panel, Sequence[Cohort]], Outcomes]


def build_tuner(plan: Plan, registry: Registry) -> Part[Tuner]:
    """The plan's tuner, after checking that each option in its space takes the values given."""
    assert plan.spec.tune is not None
    tuner: Part[Tuner] = Part.build(registry, Tuner, plan.spec.tune, "tune")
    space = tuner.plugin.space
    extremes = {
        option: [values.low, values.high] if isinstance(values, Range) else values
        for option, values in space.items()
    }
    start = {option: values[0] for option, values in extremes.items()}
    for option, values in extremes.items():
        for value in values:
            try:
                _with(plan, {**start, option: value}, registry)
            except InputError as error:
                wrong = ".".join(map(str, error.key))
                key = ("tune", "space", wrong if wrong in space else option)
                raise InputError(error.problem, key) from None
    return tuner.prepared(plan.task)


def tuning_folds(training: Panel, folds: int) -> list[Cohort]:
    test = training.lengths // 2
    origins = int(test.max()) - max(training.horizon, 1) + 1
    try:
        return last_steps(training, test, refit=max(1, math.ceil(origins / folds)))
    except InputError:
        raise InputError(
            f"Tuning tests on the later half of the training span, {test.max():,} steps, which is "
            f"less than the horizon of {training.horizon:,}. Shorten the horizon or the test span.",
            ("tune",),
        ) from None


def tuned(session: Session, plan: Plan, training: Panel, backtest: InnerBacktest) -> Plan:
    tuner = build_tuner(plan, session.registry)
    cohorts = tuning_folds(training, tuner.plugin.folds)
    metric = session.metric or ranking((), plan.task, session.registry)[0]
    sign = -1 if metric.plugin.better == "higher" else 1
    errors: list[Exception] = []
    tried: list[tuple[float, Mapping[str, Any]]] = []

    def loss(candidate: Callable[[], Plan]) -> float:
        try:
            outcomes = backtest(session, candidate(), training, cohorts)
        except (InputError, PluginError) as error:
            errors.append(error)
            return math.inf
        value = sign * next(iter(scores(metric, outcomes).values())).overall
        return math.inf if math.isnan(value) else value

    def shown(value: float) -> float | None:
        return sign * value if math.isfinite(value) else None

    def baseline_loss(spec: Forecaster) -> float:
        return loss(lambda: Plan.build(spec, plan.task, session.registry))

    def trial_loss(options: Mapping[str, Any]) -> float:
        return loss(lambda: _with(plan, options, session.registry))

    def evaluate(proposals: Sequence[Mapping[str, Any]]) -> list[float]:
        losses = session.workers.map(trial_loss, proposals)
        for options, value in zip(proposals, losses, strict=True):
            tried.append((value, dict(options)))
            figures = (metric.name, shown(value), shown(reference))
            session.emit(Trial(session.forecaster, len(tried), dict(options), *figures))
        return losses

    reference = min(session.workers.map(baseline_loss, baselines(plan.task).values()))
    errors.clear()
    with tuner.blamed():
        tuner.plugin.search(evaluate, session.seed)
    if not any(math.isfinite(value) for value, _ in tried):
        cause = f" The first failed with: {errors[0]}" if errors else ""
        raise PluginError(f"{tuner} scored none of its {len(tried)} trials.{cause}")
    best = tried[int(np.argmin([value for value, _ in tried]))][1]
    chosen = ", ".join(f"{option} = {_short(value)}" for option, value in best.items())
    failed = f" ({len(errors)} failed, the first with: {errors[0]})" if errors else ""
    session.note(f"Tuning chose {chosen}, from {len(tried)} trials{failed}.")
    return _with(plan, best, session.registry)


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _with(plan: Plan, options: Mapping[str, Any], registry: Registry) -> Plan:
    """The plan with options such as `model.max_depth` set, and no tuner."""
    keys = plan.spec.model_dump(exclude_unset=True, exclude={"tune"})
    # A whole plugin is set before its options.
    for option in sorted(options):
        path = option.split(".")
        with under(*path):
            if path[0] in ("tune", "lookahead"):
                raise InputError(f"`{path[0]}` cannot be tuned. Remove it from the space.")
            keys = _set(keys, path, copy.deepcopy(options[option]))
    return Plan.build(validate(Forecaster, keys), plan.task, registry)


def _set(node: Any, path: Sequence[str], value: Any) -> Any:
    if not path:
        return value
    if isinstance(node, list | tuple) and path[0].isdecimal() and int(path[0]) < len(node):
        place = int(path[0])
        return [*node[:place], _set(node[place], path[1:], value), *node[place + 1 :]]
    if isinstance(node, str):
        node = {"name": node}
    if not isinstance(node, dict):
        raise InputError(f"The forecaster has nothing that takes {path[0]!r}. Add that part first.")
    return {**node, path[0]: _set(node.get(path[0]), path[1:], value)}
