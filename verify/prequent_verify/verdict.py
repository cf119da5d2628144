"""A run's answer to the question: does anything beat the baseline?"""

import math
from dataclasses import dataclass

import pandas as pd

from prequent import Result
from prequent_verify.significance import FEWEST_ORIGINS, FEWEST_SERIES, compare, holm

SIGNIFICANCE = 0.05
_NEGLIGIBLE = 0.0005
"""A skill that prints as 0.0%."""
_COLUMNS = ["forecaster", "baseline", "step", "skill", "p_value", "lookahead"]


@dataclass(frozen=True)
class Verdict:
    sentence: str
    best: str
    baseline: str
    """The best baseline."""
    beats: bool
    """Whether an honest forecaster beats it by more than chance."""
    notes: list[str]
    comparisons: pd.DataFrame
    """`forecaster, baseline, step, skill, p_value, lookahead`, with Holm's correction."""


def judge(result: Result) -> Verdict:
    """Test every forecaster against the best baseline."""
    baseline = result.baseline
    tables = [
        compare(result, name, baseline).assign(lookahead=name in result.lookahead)
        for name in result.outcomes
        if name not in result.baselines
    ]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_COLUMNS)
    if tables:
        # Those that look ahead are a family apart, so that they cost the honest ones nothing.
        families = table.groupby([table["step"].astype(str), "lookahead"])["p_value"]
        table["p_value"] = families.transform(lambda each: pd.Series(holm(list(each)), each.index))
    notes = []
    untested = table.loc[table["p_value"].isna(), "step"].unique().tolist()
    if untested and not math.isnan(result.score(baseline)):
        where = {result.task.steps[0]: "", "all": " overall"}.get(
            untested[0], f" from step {untested[0]} on"
        )
        notes.append(
            f"There is too little to test{where}: a p-value takes {FEWEST_ORIGINS} origins that "
            f"span three horizons, or {FEWEST_SERIES} series. Lengthen `backtest.test`."
        )
    overall = table[table["step"] == "all"].set_index("forecaster")
    ahead = overall.loc[result.ranking[: result.ranking.index(baseline)]]
    ahead = ahead.drop(index=result.baselines, errors="ignore")
    ahead = ahead[ahead["skill"] >= _NEGLIGIBLE]
    winners = ahead[ahead["p_value"] < SIGNIFICANCE]
    sentence = _sentence(result, baseline, winners if len(winners) else ahead)
    return Verdict(sentence, result.best, baseline, bool(len(winners)), notes, table)


def _sentence(result: Result, baseline: str, ahead: pd.DataFrame) -> str:
    if math.isnan(result.score(baseline)):
        return f"Nothing could be ranked, as {result.metric_name} is undefined on this data."
    if ahead.empty:
        return f"No forecaster beats {baseline} on this data."
    name, (skill, p_value) = ahead.index[0], ahead[["skill", "p_value"]].to_numpy(float)[0]
    metric = result.metric_name
    gain = f"{skill:.1%} lower {metric.upper() if len(metric) <= 4 else metric}"
    if result.metric.better == "higher":
        gain = (
            f"{skill:.1%} {'fewer misses' if result.task.predict == 'direction' else 'less loss'}"
        )
    if math.isnan(p_value):
        return f"{name} has {gain} than {baseline}, but there is too little data to test that."
    chance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    if p_value < SIGNIFICANCE:
        return f"{name} beats {baseline} on this data, with {gain} ({chance})."
    return (
        f"No forecaster beats {baseline} on this data by more than chance: "
        f"{name} has {gain} ({chance})."
    )
