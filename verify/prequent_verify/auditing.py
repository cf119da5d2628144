"""Looking for look-ahead from the outside, by changing the future and watching the past."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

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
    Registry,
    Result,
    Run,
)
from prequent_verify.tampering import Cut, Tampering

LOOKAHEAD = "no look-ahead"
_TWIN = " (twin)"
_POINTS = "forecasts"
_CONTROL = "with the model's own quantiles"


@dataclass(frozen=True)
class Audit:
    checks: pd.DataFrame
    """`forecaster, check, passed, detail`."""

    @property
    def leaking(self) -> list[str]:
        """The forecasters that fail the audit. The other checks only inform."""
        failed = (self.checks["check"] == LOOKAHEAD) & ~self.checks["passed"]
        return list(self.checks.loc[failed, "forecaster"])


def audit(
    run: Run, frame: prequent.Frame | None = None, *, cuts: int = 3, **host: Unpack[Host]
) -> Audit:
    """Backtest a run again on tables changed after `cuts` origins, treating plugins as closed."""
    # Read once as it is, so that a fault in the data is cited by its file and row.
    layout = prequent.Study(run, frame, **host).layout
    table = prequent.read(run, frame, host.get("registry"))
    # Error codes are gaps by now, and no altered reading must pass for one.
    run = run.model_copy(update={"data": run.data.model_copy(update={"missing": ()})})
    if layout.time is None and run.data.independent is None:
        # `read` numbers the rows, and those numbers must not pass for a shared clock.
        run = run.model_copy(update={"data": run.data.model_copy(update={"independent": True})})

    def backtest(forecasters: Mapping[str, Forecaster], table: pd.DataFrame) -> Result:
        return prequent.backtest(run.model_copy(update={"forecasters": forecasters}), table, **host)

    def tried(probes: Mapping[str, Forecaster], table: pd.DataFrame) -> Result:
        """A stage may not work without the others. It is then not blamed."""
        try:
            return backtest(probes, table)
        except IncompleteError as error:
            result: Result | None = error.result
            if isinstance(error, CancelledError) or result is None or "" in result.failures:
                raise
            return result

    registry = host.get("registry") or Registry()
    twins = {name + _TWIN: _twin(each) for name, each in run.forecasters.items() if each.decomposer}
    usual = backtest(run.forecasters | twins, table)
    tampering = Tampering(usual, table)
    leaks: dict[str, str] = {}
    made = tampering.cuts(cuts)
    for cut in made:
        if not (clean := {k: v for k, v in run.forecasters.items() if k not in leaks}):
            break
        changed = backtest(clean, cut.table)
        for name, forecaster in clean.items():
            if moved := _moved(usual, changed, name, cut.earlier):
                probes = dict(_stages(forecaster, usual, registry)) | {"": forecaster}
                before, after = (tried(probes, each) for each in (table, cut.table))
                leaks[name] = _diagnosis(name, moved, cut, usual, before, after)
    cleared = f"No earlier forecast moved in {len(made)} backtests on changed futures."
    rows = []
    for name, forecaster in run.forecasters.items():
        declared = " Its `lookahead` had no effect on them." * bool(forecaster.lookahead)
        rows.append((name, LOOKAHEAD, name not in leaks, leaks.get(name, cleared + declared)))
    if run.horizon and run.predict == "value" and (newest := tampering.newest()):
        changed = backtest(run.forecasters, newest.table)
        rows += [_newest(usual, changed, name, newest) for name in run.forecasters]
    rows += [_flattery(usual, name) for name in run.forecasters if name + _TWIN in twins]
    rows.sort(key=lambda row: list(run.forecasters).index(row[0]))
    checks = pd.DataFrame(rows, columns=["forecaster", "check", "passed", "detail"])
    return Audit(checks.astype({"passed": bool}))


def _outputs(outcomes: Outcomes) -> Iterator[tuple[str, Floats]]:
    """All that a forecaster reports, a row an origin, with the word for it."""
    yield _POINTS, outcomes.forecast
    yield from (("quantiles", each) for each in outcomes.quantiles.values())
    for answer in outcomes.answers.values():
        yield "answers", np.column_stack([answer.forecast, *answer.quantiles.values()])
    if outcomes.probability is not None:
        yield "chances of a rise", outcomes.probability


def _moved(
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


def _stages(
    forecaster: Forecaster, usual: Result, registry: Registry
) -> Iterator[tuple[str, Forecaster]]:
    """Each stage on its own, beside parts that are known to be honest."""

    def alone(peek: str = "", **keys: Any) -> Forecaster:
        sizes = forecaster.model_dump(include={"window", "anchor", "scale", "pool"})
        lookahead = [peek] if peek in forecaster.lookahead else []
        return Forecaster.model_validate({"model": "ridge", "lookahead": lookahead} | sizes | keys)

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
    elif registry.build(Interval, forecaster.interval).passes_through:
        # It needs this model's quantiles, so the forecaster is tried without it instead.
        own = alone(model=forecaster.model, interval="model")
        yield model, own
        yield _CONTROL, forecaster.model_copy(update={"interval": own.interval})
    else:
        yield model, alone(model=forecaster.model)
        yield _interval(forecaster), alone(interval=forecaster.interval)


def _interval(forecaster: Forecaster) -> str:
    return f"the interval method ({forecaster.interval.name})"


def _diagnosis(
    name: str, moved: Mapping[str, Mask], cut: Cut, usual: Result, before: Result, after: Result
) -> str:
    if _moved(usual, before, name, cut.earlier, other=""):
        return "Its forecasts differ between two runs on the same data, so it cannot be cleared."
    stages = {
        each: _moved(before, after, each, cut.earlier)
        for each in before.run.forecasters
        if each and each in before.outcomes and each in after.outcomes
    }
    interval = _interval(usual.run.forecasters[name])
    if stages.pop(_CONTROL, None) == {} or stages.get(interval):
        # The other stages were tried under an interval method too, which may be this one.
        leaking = [*(each for each, kinds in stages.items() if _POINTS in kinds), interval]
    else:
        leaking = [each for each, kinds in stages.items() if kinds]
    culprit = " and ".join(leaking) or "no one stage alone, but their combination"
    what = _POINTS if _POINTS in moved else " and ".join(moved)
    count = np.any(list(moved.values()), axis=0).sum()
    return (
        f"{what.capitalize()} moved at {count:,} earlier origins when the data after {cut.place} "
        f"changed. The leak is in {culprit}."
    )


def _newest(usual: Result, changed: Result, name: str, cut: Cut) -> tuple[str, str, bool, str]:
    old, new = (each.outcomes[name].forecast[~cut.earlier, 0] for each in (usual, changed))
    matters = bool((old != new).any())
    detail = "moves" if matters else "does not move. That is no leak, but may be a lag too many"
    return name, "newest reading matters", matters, f"With it raised, step 1 {detail}."


def _twin(forecaster: Forecaster) -> Forecaster:
    """The same forecaster, with whole-series decomposition switched on, or off if it is on."""
    lookahead = tuple(sorted({*forecaster.lookahead} ^ {"decomposition"}))
    return forecaster.model_copy(update={"lookahead": lookahead})


def _flattery(usual: Result, name: str) -> tuple[str, str, bool, str]:
    causal = "decomposition" not in usual.run.forecasters[name].lookahead
    pair = (name, name + _TWIN) if causal else (name + _TWIN, name)
    honest, whole = (usual.score(each) for each in pair)
    change = f" ({whole / honest - 1:+.0%})" if honest else ""
    detail = (
        f"Decomposing the whole series at once scores {usual.metric_name} {whole:.4g}{change}, "
        f"against {honest:.4g} when decomposing at each origin and {usual.score('naive'):.4g} "
        "for naive."
    )
    return name, "whole-series twin", causal, detail
