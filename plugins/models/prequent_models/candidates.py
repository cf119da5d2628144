"""The forecasters that `auto` tries, from the clock and the training data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from prequent import Context, Forecaster, Histories, Model, Task
from prequent_models.cycles import cycles_of, examined
from prequent_models.weighting import Split

_LONGEST_WINDOW = 512
_MOST_INPUTS = 1024
_LEAST_TRAINING = 30_000
_STEPS_FOR_EACH_INPUT = 100
"""A long ridge trains on the latest steps, the more of these two. Earlier ones add only time."""
_STEPS_FOR_OWN_RIDGE = 200
_SERIES_FOR_OWN_RIDGE = 1000
"""Beyond so many, a ridge for each would take longer than all the rest."""
_ROWS_FOR_TREES = 200
_ROWS_FOR_NETWORK = 5_000
_NETWORK = {"name": "mlp", "hidden": 64, "loss": "mae", "epochs": 12, "patience": None}


@dataclass(frozen=True, eq=False)
class Candidate:
    label: str
    model: dict[str, Any]
    keys: dict[str, Any]
    """The forecaster's other keys."""
    reads: int = 1
    """Steps of history that a forecast needs."""
    trust: float = 1.0
    """Its weight before any backtest."""
    spreads: bool = False
    """Whether its quantiles count."""
    named: bool = False
    """Whether the run asked for it, and so must hear if it is left out."""
    lighter: dict[str, Any] | None = None
    """Options under which it is quicker, and nearly as good, for the backtest."""

    @property
    def forecaster(self) -> dict[str, Any]:
        return {"model": self.model, **self.keys}

    @property
    def rehearsed(self) -> dict[str, Any]:
        return {"model": self.model | (self.lighter or {}), **self.keys}

    @property
    def pooled(self) -> bool:
        return bool(self.keys.get("pool", True))


NAIVE = Candidate("naive", {"name": "naive"}, {}, trust=0.3)
STEPWISE = Candidate(
    "stepwise", {"name": "stepwise"}, {}, trust=3, spreads=True, lighter={"networks": 2}
)


def candidates(
    histories: Histories, split: Split, task: Task, may_log: bool, mean: bool
) -> list[Candidate]:
    """The quickest first. `mean` is whether they are judged as means, and not as medians."""
    if not task.horizon:
        return [NAIVE, *_nowcasters(int(histories.lengths.sum()))]
    cycles = cycles_of(histories) or [1]
    if task.sparse and task.predict == "value":
        # The others forecast means, which are far from the median where most readings are 0.
        return [*(_rates(histories, cycles[0], task) if mean else []), STEPWISE]
    log = may_log and np.mean([np.nanmin(each) > 0 for each in examined(histories)]) >= 0.9
    return [
        NAIVE,
        *_smoothers(cycles[0], task),
        *_ridges(histories, split, task, cycles, bool(log)),
        STEPWISE,
    ]


def added(written: str | dict[str, Any], context: Context) -> Candidate:
    """One of `also`, trusted twice as much as its like among the others."""
    spec = Forecaster.model_validate(written)
    model = context.registry.build(Model, spec.model)
    spreads = model.calibrated(context.registry) and not spec.decomposer
    keys = spec.model_dump(exclude_unset=True, exclude={"model"})
    keys["pool"] = model.pooled if spec.pool is None else spec.pool
    trust = 2 * (STEPWISE.trust if spreads else 1)
    name = spec.model.name
    return Candidate(name, {"name": name, **spec.model.options}, keys, 1, trust, spreads, True)


def _nowcasters(rows: int) -> list[Candidate]:
    found = [Candidate("ridge", {"name": "ridge"}, {})]
    if rows >= _ROWS_FOR_TREES:
        trees = {"name": "sklearn", "estimator": "HistGradientBoostingRegressor"}
        found.append(Candidate("boosted trees", trees, {}))
    if rows >= _ROWS_FOR_NETWORK:
        found.append(Candidate("mlp", _NETWORK, {}))
    return found


def _rates(histories: Histories, season: int, task: Task) -> list[Candidate]:
    """For series that are mostly zero. `ets` is for those among them that are not."""
    names = () if (histories.flat().readings < 0).any() else ("tsb", "imapa")
    found = [Candidate(name, {"name": name}, {}) for name in names]
    return [*found, *(each for each in _smoothers(season, task) if each.label == "ets")]


def _smoothers(season: int, task: Task) -> list[Candidate]:
    options = {} if task.season or season == 1 else {"period": season}
    found = [
        Candidate(name, {"name": name, **options}, {"pool": False}) for name in ("theta", "ets")
    ]
    if season > 1:
        model = {"name": "seasonal_naive", **options}
        found.append(replace(NAIVE, label="seasonal_naive", model=model, reads=season))
    return found


def _ridges(
    histories: Histories, split: Split, task: Task, cycles: list[int], log: bool
) -> list[Candidate]:
    season, many = cycles[0], len(histories) > 1
    room = split.length - split.test - task.horizon
    # Windows overlap, so a span of few horizons holds few cases, however many rows it has.
    if room * len(histories) ** 0.5 < 3 * task.horizon:
        return []
    columns = 1 + len(task.past) + len(task.known)
    limit = min(_LONGEST_WINDOW, max(1, _MOST_INPUTS // columns))
    cycle = max(each for each in cycles if each <= limit or each == season)
    wanted = max(cycle + season, 2 * task.horizon, 16)
    long = min(max(min(wanted, room // 2), season + 1), limit)
    short = min(max(season + 1, 4), max(1, room // 4), limit)
    inputs = long * columns + task.horizon * len(task.known)
    train = task.horizon + max(_LEAST_TRAINING, _STEPS_FOR_EACH_INPUT * inputs)
    recent = {"train": train} if histories.lengths.max() > train else {}

    def ridge(anchor: str, pool: bool = True) -> Candidate:
        # The level is measured from the mean of the whole training span, so a model that sees it
        # learns a return to that mean. Only the short ridge below takes that bet.
        keys = {"window": long, "anchor": anchor, "pool": pool, "level": False, **recent}
        label = f"ridge on {long} lags from the last "
        label += ("season" if anchor == "season" else "value") + ("" if pool else " per series")
        reads = max(long, season if anchor == "season" else 1)
        return Candidate(label, {"name": "ridge"}, keys | {"transforms": ["log"] * log}, reads)

    anchors = ["season", "last"] if task.season else ["last"]
    apart = 1 < len(histories) <= _SERIES_FOR_OWN_RIDGE and split.length >= _STEPS_FOR_OWN_RIDGE
    found = []
    if room >= 8 and (apart or not many or task.past or task.known):
        keys = {"window": short, "pool": not apart, "level": True}
        label = f"ridge on {short} lags and the level"
        found.append(Candidate(label, {"name": "ridge"}, keys, short))
    if room * len(histories) >= 2 * long and room > long:
        found += map(ridge, anchors[: 1 if many else 2])
    if apart and room >= 2 * long:
        found.append(ridge(anchors[0], pool=False))
    return found
