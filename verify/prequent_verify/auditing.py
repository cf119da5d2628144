"""Looking for look-ahead from the outside, by changing the future and watching the past."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

import prequent
from prequent import Forecaster, Host, Mask, Result, Run
from prequent_verify.tampering import Cut, Tampering

LOOKAHEAD = "no look-ahead"
_TWIN = " (twin)"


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
    run: Run, frame: pd.DataFrame | None = None, *, cuts: int = 3, **host: Unpack[Host]
) -> Audit:
    """Backtest a run again on tables changed after `cuts` origins, treating plugins as closed."""
    # Read once as it is, so that a fault in the data is cited by its file and row.
    layout = prequent.Study(run, frame, **host).layout
    table = prequent.read(run, frame, host.get("registry"))
    if layout.time is None and run.data.independent is None:
        # `read` numbers the rows, and those numbers must not pass for a shared clock.
        run = run.model_copy(update={"data": run.data.model_copy(update={"independent": True})})

    def backtest(forecasters: Mapping[str, Forecaster], table: pd.DataFrame) -> Result:
        return prequent.backtest(run.model_copy(update={"forecasters": forecasters}), table, **host)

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
                probes = dict(_stages(forecaster, bool(run.data.past))) | {"": forecaster}
                before, after = (backtest(probes, each) for each in (table, cut.table))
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


def _moved(usual: Result, changed: Result, name: str, rows: Mask, other: str | None = None) -> int:
    """At how many of these origins a forecast or a bound differs."""
    before, after = usual.outcomes[name], changed.outcomes[name if other is None else other]
    old, new = (
        np.hstack([each.forecast, *(side for pair in each.bounds.values() for side in pair)])[rows]
        for each in (before, after)
    )
    slack = 1e-9 * np.abs(before.forecast - before.forecast.mean()).mean()
    return int((~np.isclose(old, new, rtol=1e-13, atol=slack, equal_nan=True)).any(axis=1).sum())


def _stages(forecaster: Forecaster, has_past: bool) -> Iterator[tuple[str, Forecaster]]:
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
    if has_past and "inputs" in forecaster.lookahead:
        yield "the inputs (`past` columns read through the target's time)", alone("inputs")
    if "strategy" in forecaster.model_fields_set:
        yield f"the strategy ({forecaster.strategy.name})", alone(strategy=forecaster.strategy)
    yield f"the model ({forecaster.model.name})", alone(model=forecaster.model)


def _diagnosis(
    name: str, moved: int, cut: Cut, usual: Result, before: Result, after: Result
) -> str:
    if _moved(usual, before, name, cut.earlier, other=""):
        return "Its forecasts differ between two runs on the same data, so it cannot be cleared."
    stages = [each for each in before.run.forecasters if each]
    leaking = [each for each in stages if _moved(before, after, each, cut.earlier)]
    culprit = " and ".join(leaking) or "no one stage alone, but their combination"
    return (
        f"Forecasts moved at {moved:,} earlier origins when the data after {cut.place} changed. "
        f"The leak is in {culprit}."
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
