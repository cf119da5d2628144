"""Finding which forecasts a changed future moved, and which stage let it through."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

import prequent
from prequent import (
    CancelledError,
    Floats,
    Forecaster,
    Host,
    IncompleteError,
    Interval,
    Mask,
    Outcomes,
    PluginSpec,
    Registry,
    Result,
    Run,
)
from prequent_verify.tampering import Cut

_POINTS = "forecasts"
_WHOLE = ""
_PLAIN = "plain ridge"
_CONTROL = "with the model's own quantiles"


def moved_in(
    usual: Result, changed: Result, name: str, rows: Mask, other: str | None = None
) -> dict[str, Mask]:
    """The kinds of output that differ at some of these origins, and at which."""
    before, after = usual.outcomes[name], changed.outcomes[name if other is None else other]
    moved: dict[str, Mask] = {}
    for (kind, old), (_, new) in zip(_outputs(before), _outputs(after), strict=True):
        # Each on its own scale, or a chance could hide in the slack of a large target.
        finite = old[np.isfinite(old)]
        slack = 1e-9 * np.abs(finite - finite.mean()).mean() if len(finite) else 0
        same = np.isclose(old[rows], new[rows], rtol=1e-13, atol=slack, equal_nan=True).all(axis=1)
        if not same.all():
            moved[kind] = np.logical_or(~same, moved.get(kind, False))
    return moved


def diagnosis(
    name: str, moved: Mapping[str, Mask], cut: Cut, usual: Result, table: pd.DataFrame, host: Host
) -> str:
    """Why a forecaster's output `moved` when the `cut` took the place of the `table`."""
    run, forecaster = usual.run, usual.run.forecasters[name]
    probes = {_WHOLE: forecaster}
    if moved_in(usual, _tried(run, probes, table, host), name, cut.earlier, other=_WHOLE):
        return "Its forecasts differ between two runs on the same data, so it cannot be cleared."
    probes |= _stages(forecaster, usual, host.get("registry") or Registry())
    # A reconciler that leaks would do so through every stage.
    apart = run.model_copy(update={"reconcile": PluginSpec(name="none")})
    before, after = (_tried(apart, probes, each, host) for each in (table, cut.table))
    stages = {
        each: moved_in(before, after, each, cut.earlier)
        for each in probes
        if each in before.outcomes and each in after.outcomes
    }
    if not stages.pop(_WHOLE) and run.reconciler:
        culprit = f"the reconciler ({run.reconciler.name})"
    elif _POINTS in stages.pop(_PLAIN, {}):
        culprit = f"the data or the training span that it is given, since {_PLAIN} moves too"
    else:
        culprit = _culprit(stages, _interval(forecaster))
    what = _POINTS if _POINTS in moved else " and ".join(moved)
    count = np.any(list(moved.values()), axis=0).sum()
    return (
        f"{what.capitalize()} moved at {count:,} earlier origins when the data after {cut.place} "
        f"changed. The leak is in {culprit}."
    )


def _culprit(stages: dict[str, dict[str, Mask]], interval: str) -> str:
    if stages.pop(_CONTROL, None) == {} or stages.get(interval):
        # The other stages were tried under an interval method too, which may be this one.
        leaking = [*(each for each, kinds in stages.items() if _POINTS in kinds), interval]
    else:
        leaking = [each for each, kinds in stages.items() if kinds]
    return " and ".join(leaking) or "no one stage alone, but their combination"


def _tried(run: Run, probes: Mapping[str, Forecaster], table: pd.DataFrame, host: Host) -> Result:
    """A stage may not work without the others. It is then not blamed."""
    try:
        return prequent.backtest(run.model_copy(update={"forecasters": probes}), table, **host)
    except IncompleteError as error:
        result: Result | None = error.result
        if isinstance(error, CancelledError) or result is None or _WHOLE in result.failures:
            raise
        return result


def _outputs(outcomes: Outcomes) -> Iterator[tuple[str, Floats]]:
    """All that a forecaster reports, a row an origin, with the word for it."""
    yield _POINTS, outcomes.forecast
    yield from (("quantiles", each) for each in outcomes.quantiles.values())
    for answer in outcomes.answers.values():
        yield "answers", np.column_stack([answer.forecast, *answer.quantiles.values()])
    if outcomes.probability is not None:
        yield "chances of a rise", outcomes.probability


def _stages(
    forecaster: Forecaster, usual: Result, registry: Registry
) -> Iterator[tuple[str, Forecaster]]:
    """Each stage on its own, beside parts that are known to be honest."""

    def alone(peek: str = "", **keys: Any) -> Forecaster:
        sizes = forecaster.model_dump(include={"window", "anchor", "scale", "pool"})
        lookahead = [peek] if peek in forecaster.lookahead else []
        return Forecaster.model_validate({"model": "ridge", "lookahead": lookahead} | sizes | keys)

    yield _PLAIN, alone()
    if forecaster.train:
        yield f"the sliding span (`train: {forecaster.train}`)", alone(train=forecaster.train)
    for place, feature in enumerate(forecaster.features, 1):
        yield f"feature {place} ({feature.name})", alone(features=[feature])
    if forecaster.transforms:
        names = ", ".join(each.name for each in forecaster.transforms)
        yield f"the transforms ({names})", alone("transforms", transforms=forecaster.transforms)
    if decomposer := forecaster.decomposer:
        yield f"the decomposer ({decomposer.name})", alone("decomposition", decomposer=decomposer)
    if usual.task.past and "inputs" in forecaster.lookahead:
        yield "the inputs (`past` columns read through the target's time)", alone("inputs")
    if "strategy" in forecaster.model_fields_set:
        yield f"the strategy ({forecaster.strategy.name})", alone(strategy=forecaster.strategy)
    model, task = f"the model ({forecaster.model.name})", usual.task
    if not (task.probabilities or task.questions or task.predict == "direction"):
        yield model, alone(model=forecaster.model)
    elif forecaster.interval and registry.build(Interval, forecaster.interval).passes_through:
        # It needs this model's quantiles, so the forecaster is tried without it instead.
        own = alone(model=forecaster.model, interval="model")
        yield model, own
        yield _CONTROL, forecaster.model_copy(update={"interval": own.interval})
    else:
        yield model, alone(model=forecaster.model)
        yield _interval(forecaster), alone(interval=forecaster.interval)


def _interval(forecaster: Forecaster) -> str:
    return (
        f"the interval method ({forecaster.interval.name if forecaster.interval else 'conformal'})"
    )
