"""A run's answer to the question: does anything beat the baseline?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from prequent import Floats, Result, stacked
from prequent_verify.ablation import effects
from prequent_verify.confidence import confidence_set
from prequent_verify.direction import direction_tests
from prequent_verify.pooling import Pooling
from prequent_verify.significance import (
    FEWEST_HORIZONS,
    FEWEST_ORIGINS,
    FEWEST_SERIES,
    comparison,
    corrected,
)

SIGNIFICANCE = 0.05
_NAMED = 4
_NEGLIGIBLE = 0.0005
"""A skill that prints as 0.0%."""
_COLUMNS = ["forecaster", "baseline", "step", "skill", "p_value", "lookahead"]


@dataclass(frozen=True)
class Verdict:
    """Whether any forecaster beats the best baseline by more than chance."""

    sentence: str
    """The finding; then, where they apply, who makes the forecast and where naive stood in."""
    best: str
    """The forecaster that makes the forecast."""
    baseline: str
    """The best baseline."""
    beats: bool
    """Whether an honest forecaster beats it by more than chance."""
    notes: list[str]
    """What could not be tested, and other cautions."""
    comparisons: pd.DataFrame
    """`forecaster, baseline, step, skill, p_value, lookahead`, with Holm's correction."""
    by_target: Mapping[str, "Verdict"] = field(default_factory=dict)
    """Of several targets, each one's own. `best` and `baseline` are then by target too."""
    confidence_set: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`forecaster, p_value, in_set`: which cannot be told from the best."""
    direction_tests: pd.DataFrame = field(default_factory=pd.DataFrame)
    """For direction, the Pesaran-Timmermann test of each forecaster and step."""
    effects: pd.DataFrame = field(default_factory=pd.DataFrame)
    """With `vary`, what each setting contributes."""

    def of(self, target: str) -> "Verdict":
        """On one target, which may be the only one."""
        return self.by_target[target] if self.by_target else self


def judge(result: Result) -> Verdict:
    """Test every forecaster against the best baseline, for each target apart."""
    if len(result.run.data.targets) == 1:
        return _judged(result)
    own = {target: _judged(each) for target, each in result.by_target.items()}
    return Verdict(
        "\n".join(f"For {target!r}: {each.sentence}" for target, each in own.items()),
        result.best,
        result.baseline,
        all(each.beats for each in own.values()),
        [f"For {target!r}: {note}" for target, each in own.items() for note in each.notes],
        stacked(result.run.data, {target: each.comparisons for target, each in own.items()}),
        own,
        *(
            stacked(result.run.data, {target: getattr(each, name) for target, each in own.items()})
            for name in ("confidence_set", "direction_tests", "effects")
        ),
    )


def _judged(result: Result) -> Verdict:
    table = _comparisons(result)
    overall = table[table["step"] == "all"].set_index("forecaster")
    ahead = overall.loc[result.ranking[: result.ranking.index(result.baseline)]]
    ahead = ahead[ahead["skill"] >= _NEGLIGIBLE]
    winners = ahead[ahead["p_value"] < SIGNIFICANCE]
    named = (winners if len(winners) else ahead).head(1)
    beats = bool(len(winners))
    sentences = [_finding(result, named)]
    if tied := _level_with(result, list(winners.index)):
        sentences = [_tie(result, winners.loc[tied])]
    elif not beats and len(named) and named.index[0] in result.repeated:
        sentences += _luck(result, named.index[0])
    if tied and tied[0] == result.best:
        sentences.append(f"The forecast comes from {result.best}, which has the best mean.")
    elif (named.index[0] != result.best) if beats else (result.baseline in result.yardsticks):
        sentences.append(_source(result, beats))
    for name in dict.fromkeys([*named.index, result.best]):
        if share := fallback_share(result, name):
            sentences.append(f"For {name}, the naive forecast stood in for {share}.")
    notes = list(_untested(result, table))
    further = (confidence_set(result), direction_tests(result), effects(result))
    sentence = " ".join(sentences)
    return Verdict(sentence, result.best, result.baseline, beats, notes, table, {}, *further)


def _level_with(result: Result, names: Sequence[str]) -> list[str]:
    """The first of `names` and those that some seeds put ahead of it. Empty if there are none."""
    losses = {name: _by_seed(result, name) for name in names}
    rivals = [name for name in names[1:] if losses[name].min() < losses[names[0]].max()]
    return [names[0], *rivals] if rivals and result.repeated else []


def _by_seed(result: Result, name: str) -> Floats:
    """Its score with each seed, turned so that lower is better."""
    scores = np.array([one.score(name) for one in result.by_seed.values()])
    return -scores if result.metric.better == "higher" else scores


def fallback_share(result: Result, forecaster: str) -> str:
    """In words, how much of a forecaster's backtest is the naive stand-in. Empty if none is.

    With `seeds`, it is of the one with the most.
    """
    tried = (one.counted(forecaster) for one in result.by_seed.values())
    scored, stood_in, lacking = max(tried, key=lambda each: each.stood_in.sum())
    if not stood_in.any():
        return ""
    share = f"{stood_in.sum() / scored:.1%}".replace(".0%", "%")
    share = f"{'under 0.1%' if share == '0%' else share} of the forecasts"
    whole = result.partitioned
    tested = whole.tested if whole else len(np.unique(result.outcomes[forecaster].series))
    return f"{share}, in {lacking:,} of {tested:,} series" if tested > 1 else share


def _comparisons(result: Result) -> pd.DataFrame:
    names = [name for name in result.outcomes if name not in result.baselines]
    if not names:
        return pd.DataFrame(columns=_COLUMNS)
    pooling = Pooling.of(result)
    table = pd.concat(
        [comparison(result, pooling, name, result.baseline) for name in names], ignore_index=True
    )
    return corrected(table.assign(lookahead=table["forecaster"].isin(result.lookahead)))


def _untested(result: Result, table: pd.DataFrame) -> Iterator[str]:
    untested = table.loc[table["p_value"].isna() & table["skill"].notna(), "step"].unique().tolist()
    if not untested or math.isnan(result.score(result.baseline)):
        return
    where = {result.task.steps[0]: "", "all": " overall"}.get(
        untested[0], f" from step {untested[0]} on"
    )
    note = (
        f"There is too little to test{where}: a p-value takes {FEWEST_ORIGINS} origins that span "
        f"{FEWEST_HORIZONS} horizons{', each with its gap' * bool(result.task.gap)}. "
        "Lengthen `backtest.test`."
    )
    data, many = result.run.data, result.origins["series"].nunique() >= FEWEST_SERIES
    if many and not (data.independent or data.totals):
        note += (
            " More series do not help, as one shock can move them all; if these share none, "
            "say so with `data.independent: true`."
        )
    yield note


def _finding(result: Result, named: pd.DataFrame) -> str:
    baseline, metric = result.baseline, result.metric_name
    if math.isnan(result.score(baseline)):
        return f"Nothing could be ranked, as {metric} is undefined on this data."
    if named.empty:
        return f"No forecaster beats {baseline} on this data."
    name, (skill, p_value) = named.index[0], named[["skill", "p_value"]].to_numpy(float)[0]
    gain = f"{skill:.1%} {_gain(result)}"
    gain += f" on average over {len(result.by_seed)} seeds" * (name in result.repeated)
    if math.isnan(p_value):
        return (
            f"{name} has {gain} than {baseline}, but there is too little data to test that: "
            "the origins are too few to tell it from chance."
        )
    chance = _chance(p_value)
    if p_value < SIGNIFICANCE:
        return f"{name} beats {baseline} on this data, with {gain} ({chance})."
    return (
        f"No forecaster beats {baseline} on this data by more than chance: "
        f"{name} has {gain} ({chance})."
    )


def _tie(result: Result, tied: pd.DataFrame) -> str:
    *firsts, last = (
        [*tied.index[:_NAMED], f"{len(tied) - _NAMED} more"] if len(tied) > _NAMED else tied.index
    )
    skills = dict.fromkeys(f"{each:.1%}" for each in tied["skill"].agg(["min", "max"]))
    return (
        f"{', '.join(firsts)} and {last} beat {result.baseline} on this data, with "
        f"{' to '.join(skills)} {_gain(result)} "
        f"({_chance(tied['p_value'].max())} for the least sure), "
        "but the seed decides which is best."
    )


def _luck(result: Result, name: str) -> list[str]:
    """Where one seed alone would have told another story."""
    pooling, baseline, count = Pooling.of(result), result.baseline, len(result.by_seed)
    if (ahead := (_by_seed(result, name) < _by_seed(result, baseline)).sum()) < count:
        return [f"The seed decides: it is ahead with {ahead} of the {count}."]
    tests = (comparison(one, pooling, name, baseline) for one in result.by_seed.values())
    clear = sum(each["p_value"].iloc[-1] < SIGNIFICANCE for each in tests)
    said = f"The seed decides: the gain is clear with {clear} of the {count}."
    return [said] if 0 < clear < count else []


def _gain(result: Result) -> str:
    metric = result.metric_name
    if result.metric.better == "higher":
        return "fewer misses" if result.task.predict == "direction" else "less loss"
    return f"lower {metric.upper() if len(metric) <= 4 or metric == 'rmsse' else metric}"


def _chance(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _source(result: Result, beats: bool) -> str:
    """Who makes the forecast, where the finding may point to another."""
    if (first := result.ranking[0]) != result.best:
        return f"As {first} is only a yardstick, the forecast comes from {result.best}."
    return f"The forecast comes from {first}{', which scores better, but less steadily' * beats}."
