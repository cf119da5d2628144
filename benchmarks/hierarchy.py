"""Reconciling Australian tourism's 555 series, beside hierarchicalforecast.

Both sides get the same forecasts and the same past errors as arrays, and return coherent forecasts.
"""

from functools import partial

import numpy as np
import pandas as pd

import prequent
from measures import DATA, Measure, timed

KEYS = ["state", "zone", "region", "purpose"]
PLACES = [KEYS[:depth] for depth in range(4)]
TOTALS = PLACES + [[*place, "purpose"] for place in PLACES[:-1]]
HORIZON = 12


def tourism(**keys):
    """A run, and the 304 series that the others are sums of."""
    table = pd.read_parquet(DATA / "suite/hier_tourism_large.parquet")
    parts = pd.read_csv(DATA / "suite/hier_tourism_large.hierarchy.csv")["bottom"]
    table = table[table["series"].isin(parts)]
    name = table.pop("series").astype(str).str
    table = table.assign(state=name[0], zone=name[:2], region=name[:3], purpose=name[3:])
    data = {"time": "time", "target": "y", "series": KEYS, "totals": TOTALS}
    return prequent.Run(data=data, horizon=HORIZON, **keys), table


def inputs():
    """The hierarchy, then `(series, months)` readings, their earlier forecasts, and next year's.

    A month's forecast is its median over the three years before, which does not add up.
    """
    links = pd.read_csv(DATA / "suite/hier_tourism_large.hierarchy.csv")
    parts = links["bottom"].unique().tolist()
    totals = links[~links["series"].isin(parts)].groupby("series")["bottom"].agg(list).to_dict()
    hierarchy = prequent.Hierarchy.of([*parts, *totals], totals)
    table = pd.read_parquet(DATA / "suite/hier_tourism_large.parquet")
    values = hierarchy.summed(
        table.pivot(index="series", columns="time", values="y").loc[parts].to_numpy()
    )
    forecasts = np.median([values[:, 24:], values[:, 12:-12], values[:, :-24]], axis=0)
    return hierarchy, values[:, 36:].copy(), forecasts[:, :-12].copy(), forecasts[:, -12:].copy()


def ours(name, hierarchy, actual, earlier, forecasts):
    reconciler = prequent.Registry().build(prequent.Reconciler, name)

    def reconciled():
        state = reconciler.fit(hierarchy, lambda: (actual - earlier).T)
        return hierarchy.summed(reconciler.reviser(state, hierarchy)(forecasts))

    return timed(reconciled, 21)


def prequent_side(name):
    return Measure(ours(name, *inputs())[1])


def peer_side(name):
    from hierarchicalforecast.methods import BottomUp, MinTrace

    given = hierarchy, *arrays = inputs()
    # The peer puts the totals first.
    first = partial(np.roll, shift=-hierarchy.parts, axis=0)
    sums, actual, earlier, forecasts = map(
        first, [hierarchy.summed(np.eye(hierarchy.parts)), *arrays]
    )
    method, past = BottomUp, {}
    if name == "mint":
        method = partial(MinTrace, "mint_shrink")
        past = {"y_insample": actual, "y_hat_insample": earlier}
    found, seconds = timed(lambda: method().fit_predict(S=sums, y_hat=forecasts, **past), 21)
    apart = np.abs(found["mean"] - first(ours(name, *given)[0])).max(axis=1) / actual.mean(axis=1)
    return Measure(seconds, f"differs by at most {apart.max():.1e} of a series' mean")


def crps_side(reconcile):
    """`auto` on the last year, scored as published: over the percentiles and all 555 series."""
    run, table = tourism(
        forecasters={"auto": "auto"},
        backtest={"test": HORIZON},
        quantiles=[each / 100 for each in range(1, 100)],
        reconcile=reconcile,
    )
    result, seconds = timed(lambda: prequent.backtest(run, table))
    found = result.outcomes["auto"]
    losses = [
        np.maximum(p * (found.actual - each), (p - 1) * (found.actual - each)).sum()
        for p, each in found.quantiles.items()
    ]
    return Measure(seconds, f"scaled CRPS {2 * np.mean(losses) / found.actual.sum():.4f}")


def stock_side(items):
    """A live forecast of 14 days with its 95% total, for ten stores of so many items."""
    random, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=200)
    table = pd.MultiIndex.from_product(
        [range(10), range(items), days], names=["store", "item", "day"]
    ).to_frame(index=False)
    table["units"] = random.poisson(random.gamma(0.7, size=10 * items).repeat(len(days)))
    series = {"series": ["store", "item"], "totals": [[], ["store"], ["item"]]}
    run = prequent.Run(
        data={"time": "day", "target": "units", **series},
        horizon=14,
        forecasters={"tsb": "tsb"},
        quantiles=[0.95],
        questions={"lead_time": {"total": 14}},
    )
    answers, seconds = timed(lambda: prequent.fit(run, table).answers())
    return Measure(seconds, f"{len(answers):,} series")


mint_prequent = partial(prequent_side, "mint")
mint_hierarchicalforecast = partial(peer_side, "mint")
bottom_up_prequent = partial(prequent_side, "bottom_up")
bottom_up_hierarchicalforecast = partial(peer_side, "bottom_up")
crps_mint, crps_bottom_up, crps_none = (
    partial(crps_side, each) for each in ("mint", "bottom_up", "none")
)
stock_small, stock_large = partial(stock_side, 300), partial(stock_side, 3000)
