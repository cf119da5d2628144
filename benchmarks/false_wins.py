"""How often the verdict claims a win: python benchmarks/false_wins.py [--auto] [CASE ...]

Each case is made up afresh for every seed, written to a file, and run as `prequent run FILE` runs
it. Nothing can beat the best baseline on a random walk or on white noise, so a win there is false.
The last cases have a pattern to find, and show that the test still finds it.
"""

import argparse
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from prequent_cli.quick import quick_study
from prequent_verify import judge

WALK, NOISE, REVERTING = 1.0, 0.0, 0.5


@dataclass(frozen=True)
class Case:
    memory: float
    """The share of a step's distance from 50 that the next step keeps."""
    series: int
    correlation: float
    """Between any two series' shocks."""
    steps: int
    horizon: int
    independent: bool | None = None
    ragged: bool = False
    """Whether the series end at different times, within the last third."""
    dropped: int = 0
    """How many of the series stop at some time before the last third."""

    def table(self, seed):
        random = np.random.default_rng(seed)
        shared, *own = random.normal(size=(self.series + 1, self.steps))
        shocks = self.correlation**0.5 * shared + (1 - self.correlation) ** 0.5 * np.array(own)
        values = 50 + lfilter([1], [1, -self.memory], shocks)
        months = pd.date_range("2000-01-01", periods=self.steps, freq="MS")
        ends = self.steps - random.integers(self.steps // 3, size=self.series) * self.ragged
        ends[: self.dropped] = random.integers(self.steps // 8, self.steps * 2 // 3, self.dropped)
        return pd.concat(
            pd.DataFrame({"month": months[:end], "item": f"s{place}", "y": values[place, :end]})
            for place, end in enumerate(ends)
        )


CASES = {
    "walk": Case(WALK, 1, 0, 300, 1),
    "walk-long-horizon": Case(WALK, 1, 0, 300, 12),
    "noise": Case(NOISE, 1, 0, 300, 3),
    "independent": Case(WALK, 24, 0, 60, 12, independent=True),
    "short-0.7": Case(WALK, 24, 0.7, 60, 12),
    "walks-0": Case(WALK, 8, 0, 150, 6),
    "walks-0.3": Case(WALK, 8, 0.3, 150, 6),
    "walks-0.7": Case(WALK, 8, 0.7, 150, 6),
    "walks-0.95": Case(WALK, 8, 0.95, 150, 6),
    "ragged-0.7": Case(WALK, 8, 0.7, 150, 6, ragged=True),
    "dropped-0.7": Case(WALK, 100, 0.7, 300, 3, dropped=15),
    "noises-0.7": Case(NOISE, 8, 0.7, 150, 6),
    "reverting": Case(REVERTING, 1, 0, 1000, 1),
    "revertings-0.3": Case(REVERTING, 8, 0.3, 300, 1),
}


def backtest(case, seed, auto, folder):
    path = Path(folder) / "data.csv"
    case.table(seed).to_csv(path, index=False)
    data = {"path": str(path), "target": "y", "series": "item", "independent": case.independent}
    study = quick_study(data, {"horizon": case.horizon}, {"workers": 1})
    kept = {name: each for name, each in study.run.forecasters.items() if auto or name != "auto"}
    return study.with_run(study.run.model_copy(update={"forecasters": kept})).backtest()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--auto", action="store_true", help="keep `auto`, which is slower")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in asked.cases or CASES:
            counts = Counter()
            for seed in range(asked.seeds):
                verdict = judge(backtest(CASES[name], seed, asked.auto, folder))
                overall = verdict.comparisons.query("step == 'all'")
                counts.update(wins=int(verdict.beats), untested=int(overall.p_value.isna().all()))
            print(
                f"{name}: a win in {counts['wins']} of {asked.seeds} seeds; "
                f"too little to test in {counts['untested']}",
                flush=True,
            )


if __name__ == "__main__":
    main()
