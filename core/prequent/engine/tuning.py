"""Choosing a forecaster's options inside its training span."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from prequent.contracts.context import Context
from prequent.contracts.metric import Outcomes
from prequent.contracts.plugin import Plugins, Task
from prequent.contracts.tuner import Range, Tuner
from prequent.discovery.identity import fingerprint
from prequent.discovery.part import Part
from prequent.engine.folds import Cohort, last_steps
from prequent.engine.jobs import setting
from prequent.engine.scoring import baselines, overall_loss, tuning_metric
from prequent.errors import Failure, InputError, PluginError
from prequent.events import Trial
from prequent.panel import Panel
from prequent.spec.forecaster import Forecaster
from prequent.spec.grid import with_options
from prequent.spec.section import validate
from prequent.stages.build import build

Backtester = Callable[[Forecaster, Panel, Sequence[Cohort], Context], Outcomes]


def build_tuner(spec: Forecaster, task: Task, registry: Plugins) -> Part[Tuner]:
    """The forecaster's tuner, after checking that each option in its space takes its values."""
    assert spec.tune is not None
    tuner: Part[Tuner] = Part.build(registry, Tuner, spec.tune, "tune")
    space = tuner.plugin.space
    extremes = {
        option: [values.low, values.high] if isinstance(values, Range) else values
        for option, values in space.items()
    }
    start = {option: values[0] for option, values in extremes.items()}
    for option, values in extremes.items():
        for value in values:
            try:
                build(_with(spec, {**start, option: value}), task, registry)
            except InputError as error:
                wrong = ".".join(map(str, error.key))
                key = ("tune", "space", wrong if wrong in space else option)
                raise InputError(error.pieces, key) from None
    return tuner.prepared(task)


def tuning_folds(training: Panel, folds: int) -> list[Cohort]:
    test = training.lengths // 2
    origins = int(test.max()) - max(training.horizon, 1) + 1
    try:
        return last_steps(
            training, test, refit=max(1, math.ceil(origins / training.spacing / folds))
        )
    except InputError:
        raise InputError(
            f"Tuning tests on the later half of the training span, {test.max():,} steps, which is "
            f"less than the horizon of {training.horizon:,}. Shorten the horizon or the test span.",
            ("tune",),
        ) from None


def tuned_by_cohort(
    spec: Forecaster,
    panel: Panel,
    cohorts: Sequence[Cohort],
    context: Context,
    backtest: Backtester,
) -> list[Forecaster]:
    """Tune once for each cohort, on its first training span. Refits keep the options."""
    specs: list[Forecaster] = [spec] * len(cohorts)
    failures: list[Failure] = []
    for place, cohort in enumerate(cohorts if spec.tune else ()):
        try:
            specs[place] = _tuned(spec, panel.cut(cohort[0].pooled), context, backtest)
        except (InputError, PluginError) as failure:
            # The earliest cohort may have next to nothing to tune on, while the others have enough.
            failures.append(failure)
    if len(failures) == len(cohorts):
        raise failures[-1]
    for each in failures:
        context.note(f"Some series are forecast without tuning: {each}")
    return specs


def _tuned(spec: Forecaster, training: Panel, context: Context, backtest: Backtester) -> Forecaster:
    tuner = build_tuner(spec, context.task, context.registry)
    cohorts = tuning_folds(training, tuner.plugin.folds)
    metric = tuning_metric(context)
    sign = -1 if metric.plugin.better == "higher" else 1
    errors: list[Exception] = []
    tried: list[tuple[float, Mapping[str, Any]]] = []

    shared = fingerprint((training, cohorts, setting(context)))

    def loss(start: Forecaster, options: Mapping[str, Any]) -> float:
        def trial(own: Context) -> float | Failure:
            try:
                outcomes = backtest(_with(start, options), training, cohorts, own)
            except (InputError, PluginError) as error:
                return error
            return overall_loss(metric, outcomes)

        keys = start.model_dump(exclude_unset=True, exclude={"tune"})
        found = context.kept(("trial", shared, keys, options), trial)
        if isinstance(found, Exception):
            errors.append(found)
            return math.inf
        return found

    def shown(value: float) -> float | None:
        return sign * value if math.isfinite(value) else None

    def evaluate(proposals: Sequence[Mapping[str, Any]]) -> list[float]:
        losses = context.map(lambda options: loss(spec, options), proposals)
        for options, value in zip(proposals, losses, strict=True):
            tried.append((value, dict(options)))
            figures = (metric.name, shown(value), shown(reference))
            context.emit(Trial(context.forecaster, len(tried), dict(options), *figures))
        return losses

    reference = min(context.map(lambda each: loss(each, {}), baselines(context.task).values()))
    errors.clear()
    with tuner.blamed():
        tuner.plugin.search(evaluate, context.seed)
    if not any(math.isfinite(value) for value, _ in tried):
        cause = f" The first failed with: {errors[0]}" if errors else ""
        raise PluginError(f"{tuner} scored none of its {len(tried)} trials.{cause}")
    best = tried[int(np.argmin([value for value, _ in tried]))][1]
    chosen = ", ".join(f"{option} = {_short(value)}" for option, value in best.items())
    failed = f" ({len(errors)} failed, the first with: {errors[0]})" if errors else ""
    context.note(f"Tuning chose {chosen}, from {len(tried)} trials{failed}.")
    return _with(spec, best)


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _with(spec: Forecaster, options: Mapping[str, Any]) -> Forecaster:
    """The forecaster with options such as `model.max_depth` set, and no tuner."""
    for path in (option.split(".") for option in options):
        if path[0] in ("tune", "lookahead", "vary"):
            raise InputError(f"`{path[0]}` cannot be tuned. Remove it from the space.", (*path,))
    keys = spec.model_dump(exclude_unset=True, exclude={"tune"})
    return validate(Forecaster, with_options(keys, options))
