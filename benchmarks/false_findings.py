"""How often the further tests find what is not there: python benchmarks/false_findings.py

The confidence set is given equally good forecasters, so it errs when it leaves out the first, which
its level allows one time in ten. The direction test is given random walks, forecast by following
the last move and by opposing it, so any p-value under 0.05 is false.
"""

import argparse

import numpy as np
import pandas as pd

import prequent
from prequent_verify.confidence import LEVEL, elimination
from prequent_verify.direction import direction_tests

SETS = [(40, 1, 5), (250, 1, 5), (250, 1, 30), (120, 6, 5), (1000, 6, 5)]
"""Origins, horizon and forecasters."""
WALKS = [(100, 1, 1), (250, 6, 1), (250, 1, 8)]
"""Origins, horizon and series."""


class Follow(prequent.HistoryModel):
    sign: int

    def predict(self, state, histories):
        ends = np.array([each.values[-2:] for each in histories])
        return (ends[:, 1:] + self.sign * np.diff(ends)).repeat(len(histories.task.steps), axis=1)


def left_out(origins, horizon, forecasters, seed):
    shocks = np.random.default_rng(seed).normal(size=(origins + horizon, forecasters))
    errors = sum(shocks[lag : origins + lag] for lag in range(horizon))
    p_values = elimination(np.abs(errors), horizon)
    return p_values[0] < 1 - LEVEL, (p_values < 1 - LEVEL).any()


def skilled(origins, horizon, series, seed, registry):
    shared, *own = np.random.default_rng(seed).normal(size=(series + 1, origins + 50))
    frame = pd.concat(
        pd.DataFrame({"t": range(len(shared)), "s": place, "y": (shared + each).cumsum()})
        for place, each in enumerate(own)
    )
    run = prequent.Run(
        data={"time": "t", "target": "y", "series": "s"},
        horizon=horizon,
        predict="direction",
        backtest={"test": origins + horizon - 1},
        forecasters={"f": {"model": "follow", "vary": {"model.sign": [1, -1]}}},
    )
    tests = direction_tests(prequent.backtest(run, frame, registry=registry, workers=1))
    return (tests.loc[tests["step"] == horizon, "p_value"] < 0.05).any()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds, registry = range(parser.parse_args().seeds), prequent.Registry()
    registry.add("follow", Follow)
    for case in SETS:
        first, some = np.sum([left_out(*case, seed) for seed in seeds], axis=0)
        print(f"set {case}: the first is left out in {first} of {len(seeds)}, any in {some}")
    for case in WALKS:
        count = sum(skilled(*case, seed, registry) for seed in seeds)
        print(f"direction {case}: skill is found in {count} of {len(seeds)}", flush=True)


if __name__ == "__main__":
    main()
