"""How often live bands hold: python benchmarks/calibration.py [--seeds N] [--first SEED] [PART ...]

short    made-up series, each fitted once and forecast once
solar    the same for hourly sunshine, by hour of the day
totals   the 95% quantile of ten steps of an AR(1), against the exact one
real     real data: coverage, and the Winkler score against `interval: symmetric`

On real data the figures come from a backtest, whose quantiles are those of the saved forecaster.
Seeds below 10,000, and the data before each test span, served to choose the method's constants.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import prequent
from measures import DATA

MODELS = ("naive", "ridge", "theta")
SHORT = {
    "growing 2% a month, 3% noise": (120, 12, "MS", lambda t, e: 100 * 1.02**t * (1 + 0.03 * e)),
    "the same, shorter": (60, 12, "MS", lambda t, e: 100 * 1.02**t * (1 + 0.03 * e)),
    "growing 2% a month, lasting shocks": (
        120,
        12,
        "MS",
        lambda t, e: np.exp(np.cumsum(0.02 + 0.03 * e)),
    ),
    "random walk": (365, 30, "D", lambda t, e: 100 + e.cumsum()),
    "random walk, shorter": (60, 12, "MS", lambda t, e: 100 + e.cumsum()),
    "noise": (60, 12, "MS", lambda t, e: 50 + 5 * e),
    "trend and season": (
        60,
        12,
        "MS",
        lambda t, e: 100 + 0.3 * t + 10 * np.sin(t * np.pi / 6) + 3 * e,
    ),
}


def fitted(values, frequency, horizon, model, **keys):
    frame = pd.DataFrame(
        {"t": pd.date_range("2001", periods=len(values), freq=frequency), "y": values}
    )
    run = prequent.Run(
        data={"time": "t", "target": "y"}, horizon=horizon, forecasters={"f": model}, **keys
    )
    return prequent.fit(run, frame, workers=1)


def live(values, frequency, horizon, model):
    table = fitted(values[:-horizon], frequency, horizon, model, levels=[80, 95]).forecast()
    return table.assign(actual=values[-horizon:])


def held(table, level):
    return (
        table["actual"]
        .between(table[f"lo_{level}"], table[f"hi_{level}"])
        .where(table["actual"].notna())
        .astype(float)
    )


def summary(table):
    return f"{held(table, 80).mean():.1%} {held(table, 95).mean():.1%}"


def by_hour(table, hours):
    shares = held(table, 80).groupby(table["time"].dt.hour).mean()
    rest = f", other hours from {shares.drop(hours).min():.0%}" if len(hours) < 24 else ""
    return f"by hour {shares[hours].min():.0%} to {shares[hours].max():.0%}{rest}"


def short(seeds):
    for place, (name, (length, horizon, frequency, make)) in enumerate(SHORT.items()):
        steps = np.arange(length + horizon)
        series = [
            make(steps, np.random.default_rng([place, each]).normal(size=len(steps)))
            for each in seeds
        ]
        tables = (
            pd.concat([live(each, frequency, horizon, model) for each in series])
            for model in MODELS
        )
        shares = "; ".join(
            f"{model} {summary(table)}" for model, table in zip(MODELS, tables, strict=True)
        )
        print(f"{name}, {length} steps, horizon {horizon}: {shares}", flush=True)


def solar(seeds):
    def sunshine(seed):
        random = np.random.default_rng(seed)
        sun = np.tile(np.maximum(np.sin((np.arange(24) - 6) * np.pi / 12), 0).round(9), 91)
        sky = random.uniform(0.3, 1, 91).repeat(24) * random.normal(1, 0.12, len(sun))
        return (100 * sun * sky)[: -1 - seed % 24]

    for model in ("seasonal_naive", "ridge"):
        table = pd.concat(
            [live(sunshine(each), "h", 24, model) for each in seeds], ignore_index=True
        )
        hours = by_hour(table, list(range(7, 18)))
        lowest = table[["forecast", "lo_95"]].min().min()
        print(
            f"solar, {model}: {summary(table)}, {hours}, lowest {lowest:g}",
            flush=True,
        )


def totals(seeds):
    exact = 1.645 * np.linalg.norm(np.cumsum(0.7 ** np.arange(10)))
    keys = {"quantiles": [0.95], "questions": {"ten": {"total": 10}}}
    rows = []
    for seed in seeds:
        values = 50 + lfilter([1], [1, -0.7], np.random.default_rng(seed).normal(size=1010))
        answer = fitted(values[:-10], "D", 10, "ridge", **keys).answers().iloc[0]
        rows.append((values[-10:].sum() <= answer["q0.95"], answer["q0.95"] - answer["forecast"]))
    covered, margin = np.mean(rows, axis=0)
    print(
        f"AR(1), 1,000 steps, ridge: holds {covered:.1%}, margin {margin / exact:.2f} of the exact"
    )


def real(seeds):
    river = {"path": DATA / "oxygen/peconic_river_2019_2020_30min.csv", "target": "do_mgl"}
    creek = {
        "path": DATA / "oxygen/baffle_creek_2013_2014.csv",
        "target": "DO_mg",
        "duplicates": "mean",
    }
    items = {"path": DATA / "jobs/m5_eight_items.csv", "target": "y", "series": "unique_id"}
    cases = {
        "Peconic River": (river, 4, {}),
        "Baffle Creek": (creek, 4, {}),
        "CSI 300": (
            {"path": DATA / "csi300/csi300_2002_2022.csv", "target": "close"},
            1,
            {"test": "5%"},
        ),
        "Victoria": ({"path": DATA / "jobs/vic_elec.csv", "target": "Demand"}, 48, {"stride": 24}),
        "M5": (items, 14, {}),
    }
    for name, (data, horizon, backtest) in cases.items():
        for model in ("seasonal_naive" if name == "Victoria" else "naive", "ridge"):
            forecasters = {
                each: {"model": model, "interval": each} for each in ("conformal", "symmetric")
            }
            keys = {"levels": [80, 95], "metrics": ["winkler"], "forecasters": forecasters}
            result = prequent.backtest(
                prequent.Run(data=data, horizon=horizon, backtest=backtest, **keys)
            )
            scores = result.scores.query("step == 'all'").pivot(
                index="metric", columns="forecaster", values="value"
            )
            ratios = " ".join(f"{each:.3f}" for each in scores["conformal"] / scores["symmetric"])
            table = result.forecasts.query("forecaster == 'conformal'")
            hours = f", {by_hour(table, list(range(24)))}" if name == "Victoria" else ""
            print(
                f"{name}, {model}: {summary(table)}, Winkler {ratios} of symmetric's{hours}",
                flush=True,
            )
    keys = {
        "questions": {"hypoxia": {"below": 3}},
        "metrics": ["brier"],
        "forecasters": {"ridge": "ridge"},
    }
    result = prequent.backtest(prequent.Run(data=river, horizon=12, **keys))
    print(f"Peconic River, below 3 mg/L within six hours: Brier score {result.score('ridge'):.4f}")


def main():
    parts = {each.__name__: each for each in (short, solar, totals, real)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(parts))
    parser.add_argument("--seeds", type=int, default=400)
    parser.add_argument("--first", type=int, default=10_000)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](range(options.first, options.first + options.seeds))


if __name__ == "__main__":
    main()
