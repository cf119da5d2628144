"""Backtests that take every path through the core, held to the figures that they gave before.

After a change that is meant to move them, run this file to write the figures anew.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import prequent
from synthetic import daily, panel, run_of, weekly_wave

FIGURES = Path(__file__).with_name("figures.csv")


def shop(length, seed, start, region):
    events = np.random.default_rng(seed).choice(["none", "fair", "sale"], length)
    values = weekly_wave(length, seed, 20.0 * (seed + 1)) + 3 * (events == "sale")
    values[[20, 21, length - 9]] = np.nan
    values[length - 15] += 25 * (seed == 1)
    others = {"x": weekly_wave(length, seed + 7), "z": weekly_wave(length, seed + 9)}
    return daily(values, start, event=events, region=region, **others)


ONE = shop(150, 1, "2020-01-01", "north")
SHOPS = panel(
    a=shop(150, 0, "2020-01-01", "north"),
    b=shop(130, 1, "2020-01-21", "south"),
    ended=shop(70, 2, "2020-01-01", "north"),
    new=shop(36, 3, "2020-04-24", "west"),
    tiny=shop(36, 4, "2020-04-24", "west")[-8:],
)
PLAIN = {"series": "s"}
INPUTS = {"series": "s", "past": ["x", "z"], "known": ["event"], "static": ["region"]}
RIDGE, STL = {"model": "ridge"}, {"decomposer": {"name": "stl", "span": 28}}
ENSEMBLE = {"name": "ensemble", "members": ["ridge", "seasonal_naive"], "combine": "weights"}
GRID = {"name": "grid", "folds": 2, "space": {"window": [3, 7, 14]}}
CASES = {
    "plain": (ONE, RIDGE, {}, {}),
    "refits": (ONE, RIDGE | {"strategy": "direct"}, {}, {"backtest": {"refit": 5, "stride": 2}}),
    "recursive": (ONE, RIDGE | STL | {"strategy": "recursive", "transforms": "log"}, {}, {}),
    "separate": (ONE, RIDGE | STL | {"components": "separate", "anchor": "season"}, {}, {}),
    "unanchored": (ONE, RIDGE | STL | {"anchor": "none", "scale": False}, {}, {}),
    "by-component": (ONE, STL | {"model": "seasonal_naive"}, {"past": ["x"]}, {}),
    "tuned": (SHOPS, RIDGE | {"tune": GRID}, PLAIN, {"metrics": ["rmse"]}),
    "inputs": (SHOPS, RIDGE | {"transforms": ["boxplot", "pca"]}, INPUTS, {}),
    "calendar": (SHOPS, RIDGE | STL, PLAIN | {"calendar": ["weekday"]}, {}),
    "apart": (SHOPS, RIDGE | {"pool": False, "window": 24}, INPUTS, {}),
    "theta": (SHOPS, {"model": "theta", "transforms": "standard"}, PLAIN, {}),
    "ensemble": (SHOPS, {"model": ENSEMBLE, "transforms": "log"}, PLAIN, {}),
    "held-out": (SHOPS, RIDGE, PLAIN | {"independent": True}, {"backtest": {"test_series": "b"}}),
    "present": (SHOPS, RIDGE | {"transforms": "minmax"}, INPUTS, {"horizon": 0}),
    "direction": (SHOPS, RIDGE, PLAIN, {"predict": "direction", "levels": []}),
    "classifier": (
        SHOPS,
        {"model": "svm", "pool": False},
        PLAIN,
        {"predict": "direction", "levels": []},
    ),
    "whole-series": (
        SHOPS.query("s != 'tiny'"),
        RIDGE | STL | {"lookahead": "decomposition", "strategy": "recursive"},
        PLAIN,
        {},
    ),
    "whole-history": (ONE, STL | {"model": "seasonal_naive", "lookahead": "decomposition"}, {}, {}),
    "peeking": (
        SHOPS,
        RIDGE | {"transforms": "pca", "lookahead": ["transforms", "inputs"]},
        INPUTS,
        {},
    ),
}


def figures(case):
    """For each forecaster and series: sums that move with any one forecast, bound or fallback."""
    frame, forecaster, data, keys = CASES[case]
    run = run_of(forecaster, data=data, **{"levels": [80], **keys})
    table = prequent.backtest(run, frame).forecasts
    table = table.reindex(
        columns=["forecaster", "series", "forecast", "lo_80", "hi_80", "fallback"]
    )
    numbers = table.iloc[:, 2:].astype(float).mul(2 + np.sin(np.arange(len(table))), axis=0)
    return numbers.groupby([table["forecaster"], table["series"]]).sum().reset_index()


@pytest.mark.parametrize("case", CASES)
def test_a_backtest_gives_the_figures_it_gave_before(case):
    expected = pd.read_csv(FIGURES).query("case == @case").drop(columns="case")
    expected = expected.reset_index(drop=True)
    pd.testing.assert_frame_equal(figures(case), expected, check_dtype=False, rtol=1e-7)


if __name__ == "__main__":
    tables = [figures(case).assign(case=case) for case in CASES]
    pd.concat(tables).to_csv(FIGURES, index=False, float_format="%.10g")
