"""Looking for look-ahead from the outside, by changing the future and watching the past."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Unpack

import pandas as pd

import prequent
from prequent import Forecaster, Host, Result, Run, stacked
from prequent_verify.blame import diagnosis, moved_in
from prequent_verify.tampering import Cut, Tampering

LOOKAHEAD = "no look-ahead"
_TWIN = " (twin)"


@dataclass(frozen=True)
class Audit:
    """What the search for look-ahead found."""

    checks: pd.DataFrame
    """`forecaster, check, passed, detail`, after `target` if there are several."""

    @property
    def leaking(self) -> list[str]:
        """The forecasters that fail the audit, on any target. The other checks only inform."""
        failed = (self.checks["check"] == LOOKAHEAD) & ~self.checks["passed"]
        return list(dict.fromkeys(self.checks.loc[failed, "forecaster"]))


def audit(
    run: Run, frame: prequent.Frame | None = None, *, cuts: int = 3, **host: Unpack[Host]
) -> Audit:
    """Look for look-ahead: change the data after `cuts` origins; no earlier forecast may move."""
    # Read once as it is, so that a fault in the data is cited by its file and row.
    study = prequent.Study(run, frame, **host)
    study.check()
    table = prequent.read(run, frame, host.get("registry"))
    # Each cell of a grid is a forecaster to clear. A leak shows with any one seed.
    run = run.model_copy(update={"forecasters": run.expanded, "seed": run.first_seed, "seeds": ()})
    # The scores of altered data belong in no tracker.
    run = run.model_copy(update={"observers": ()})
    # Error codes are gaps by now, and no altered reading must pass for one.
    run = run.model_copy(update={"data": run.data.model_copy(update={"missing": ()})})
    if study.layout.time is None and run.data.independent is None:
        # `read` numbers the rows, and those numbers must not pass for a shared clock.
        run = run.model_copy(update={"data": run.data.model_copy(update={"independent": True})})
    checks = {
        target: _checks(own, run.data.targets, table, cuts, host)
        for target, own in run.by_target.items()
    }
    return Audit(stacked(run.data, checks))


def _checks(
    run: Run, targets: Sequence[str], table: pd.DataFrame, cuts: int, host: Host
) -> pd.DataFrame:
    """Of the run of one of the `targets`, whose futures all change."""

    def backtest(forecasters: Mapping[str, Forecaster], table: pd.DataFrame) -> Result:
        return prequent.backtest(run.model_copy(update={"forecasters": forecasters}), table, **host)

    twins = {name + _TWIN: _twin(each) for name, each in run.forecasters.items() if each.decomposer}
    usual = backtest(run.forecasters | twins, table)
    tampering = Tampering(usual, table, targets)
    leaks: dict[str, str] = {}
    made = tampering.cuts(cuts)
    for cut in made:
        if not (clean := {k: v for k, v in run.forecasters.items() if k not in leaks}):
            break
        changed = backtest(clean, cut.table)
        for name in clean:
            if moved := moved_in(usual, changed, name, cut.earlier):
                leaks[name] = diagnosis(name, moved, cut, usual, table, host)
    tries = (
        f"{len(made)} backtests on changed futures"
        if made[1:]
        else "a backtest on a changed future"
    )
    cleared = f"No earlier forecast moved in {tries}."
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
    return checks.astype({"passed": bool})


def _newest(usual: Result, changed: Result, name: str, cut: Cut) -> tuple[str, str, bool, str]:
    old, new = (each.outcomes[name].forecast[~cut.earlier, 0] for each in (usual, changed))
    matters = bool((old != new).any())
    detail = "moves" if matters else "does not move. That is no leak, but may be a lag too many"
    detail = f"With it raised, step {usual.task.steps[0]:,} {detail}."
    return name, "newest reading matters", matters, detail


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
