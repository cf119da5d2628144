"""The forecasters that `auto` tries, from the clock and the training data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prequent import Histories, Task
from prequent_models.seasons import longer_cycle
from prequent_models.weighting import Split

_SERIES_EXAMINED = 64
_LONGEST_WINDOW = 512
_MOST_INPUTS = 1024
_ROWS_FOR_TREES = 200
_ROWS_FOR_NETWORK = 5_000
_SERIES_FOR_WIDE_NETWORKS = 10
_NETWORK = {"name": "mlp", "hidden": 64, "loss": "mae", "epochs": 12, "patience": None}


@dataclass(frozen=True)
class Candidate:
    label: str
    model: dict[str, Any]
    keys: dict[str, Any]
    """The forecaster's other keys."""
    reads: int = 1
    """Steps of history that a forecast needs."""

    @property
    def forecaster(self) -> dict[str, Any]:
        return {"model": self.model, **self.keys}

    @property
    def pooled(self) -> bool:
        return bool(self.keys.get("pool", True))


NAIVE = Candidate("naive", {"name": "naive"}, {})


def candidates(histories: Histories, split: Split, task: Task, may_log: bool) -> list[Candidate]:
    """`NAIVE` and its rivals."""
    if not task.horizon:
        return [NAIVE, *_nowcasters(int(histories.lengths.sum()))]
    every = -(-len(histories) // _SERIES_EXAMINED)
    sample = [each.readings for each in histories.select(np.arange(len(histories)) % every == 0)]
    periods = list(task.periods)
    while len(periods) < 2 and (cycle := longer_cycle(sample, max(periods, default=1))):
        periods.append(cycle)
    log = may_log and np.mean([np.nanmin(readings) > 0 for readings in sample]) >= 0.9
    return [
        NAIVE,
        *_smoothers(periods[0] if periods else 1, task),
        *_learners(histories, split, task, periods or [1], bool(log)),
    ]


def _nowcasters(rows: int) -> list[Candidate]:
    found = [Candidate("ridge", {"name": "ridge"}, {})]
    if rows >= _ROWS_FOR_TREES:
        trees = {"name": "sklearn", "estimator": "HistGradientBoostingRegressor"}
        found.append(Candidate("boosted trees", trees, {}))
    if rows >= _ROWS_FOR_NETWORK:
        found.append(Candidate("mlp", _NETWORK, {}))
    return found


def _smoothers(season: int, task: Task) -> list[Candidate]:
    options = {} if task.season or season == 1 else {"period": season}
    found = [
        Candidate(name, {"name": name, **options}, {"pool": False}) for name in ("theta", "ets")
    ]
    if season > 1:
        found.append(Candidate("seasonal_naive", {"name": "seasonal_naive", **options}, {}))
    return found


def _learners(
    histories: Histories, split: Split, task: Task, periods: list[int], log: bool
) -> list[Candidate]:
    season, many = periods[0], len(histories) > 1
    room = split.length - split.test - task.horizon
    limit = min(_LONGEST_WINDOW, max(1, _MOST_INPUTS // (1 + len(task.past) + len(task.known))))
    cycle = max(each for each in periods if each <= limit or each == season)
    wanted = max(cycle + season, 2 * task.horizon, 16)
    long = min(max(min(wanted, room // 2), season + 1), limit)
    short = min(max(season + 1, 4), max(1, room // 4), limit)

    def learner(model: dict[str, Any], window: int, anchor: str, pool: bool = True) -> Candidate:
        # The level is measured from the mean of the whole training span, so a model that sees it
        # learns a return to that mean. Only the plain ridge below takes that bet.
        keys = {"window": window, "anchor": anchor, "pool": pool, "level": False}
        label = f"{model['name']} on {window} lags from the last "
        label += ("season" if anchor == "season" else "value") + ("" if pool else " per series")
        reads = max(window, season if anchor == "season" else 1)
        return Candidate(label, model, keys | {"transforms": ["log"] * log}, reads)

    ridge = {"name": "ridge"}
    anchors = ["season", "last"] if task.season else ["last"]
    found = []
    if room >= 8:
        label = f"ridge on {short} lags and the level"
        keys = {"window": short, "pool": not many, "level": True}
        found.append(Candidate(label, ridge, keys, short))
    if room * len(histories) >= 2 * long and room > long:
        found += [learner(ridge, long, anchor) for anchor in anchors[: 1 if many else 2]]
    if many and room >= 2 * long:
        found += [learner(ridge, long, anchor, pool=False) for anchor in anchors]
    if histories.lengths.sum() >= _ROWS_FOR_NETWORK and room > long:
        if len(histories) >= _SERIES_FOR_WIDE_NETWORKS:
            found += [learner(_NETWORK | {"hidden": 256}, long, anchor) for anchor in anchors]
        else:
            found.append(learner(_NETWORK, long, "last"))
    return found
