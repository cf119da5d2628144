"""`auto` and seasonal naive on M4 Hourly, M3 monthly and NN5.

    python benchmarks/competitions.py [m4|m3|nn5] [--validation] [--every N]

Files are read from `benchmarks/` in the folder that PREQUENT_DATA names. Design choices belong on
`--validation`, which holds out the last horizon of each training series and drops the test values.
"""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import prequent
from measures import DATA
from prequent import Floats

FOLDER = DATA / "benchmarks"


@dataclass(frozen=True)
class Competition:
    title: str
    read: Callable[[], dict[str, Floats]]
    """Each series by name, its test values last."""
    horizon: int
    season: int


def read_m4() -> dict[str, Floats]:
    parts = [
        pd.read_csv(FOLDER / f"m4_hourly_{part}.csv", index_col=0) for part in ("train", "test")
    ]
    rows = pd.concat(parts, axis=1).iterrows()
    return {str(name): row.dropna().to_numpy(float) for name, row in rows}


def read_m3() -> dict[str, Floats]:
    entries = json.loads((FOLDER / "m3_all.json").read_text())
    return {
        name: np.array(entry["x"] + entry["xx"], float)
        for name, entry in entries.items()
        if entry["period"] == ["MONTHLY"]
    }


def read_nn5() -> dict[str, Floats]:
    text = (FOLDER / "nn5_daily_without_missing_values.tsf").read_text(encoding="latin-1")
    rows = (line.split(":") for line in text.partition("@data")[2].strip().splitlines())
    return {name: np.array(values.split(","), float) for name, _, values in rows}


COMPETITIONS = {
    "m4": Competition("M4 Hourly", read_m4, horizon=48, season=24),
    "m3": Competition("M3 monthly", read_m3, horizon=18, season=12),
    "nn5": Competition("NN5", read_nn5, horizon=56, season=7),
}


def table(competition: Competition, validation: bool, every: int) -> pd.DataFrame:
    """One long table on a numeric clock, as the entrants had no dates."""
    end = -competition.horizon if validation else None
    return pd.concat(
        pd.DataFrame({"series": name, "time": np.arange(len(values[:end])), "value": values[:end]})
        for name, values in list(competition.read().items())[::every]
    )


def measure(competition: Competition, frame: pd.DataFrame, model: str) -> dict[str, float]:
    run = prequent.Run.model_validate(
        {
            "data": {"time": "time", "target": "value", "series": "series", "independent": True},
            "horizon": competition.horizon,
            "season": competition.season,
            "backtest": {"test": competition.horizon},
            "forecasters": {model: {"model": model}},
            "metrics": ["smape", "mase"],
            "levels": [],
        }
    )
    started = time.perf_counter()
    scores = prequent.backtest(run, frame).scores
    seconds = time.perf_counter() - started
    overall = scores[(scores["forecaster"] == model) & (scores["step"] == "all")]
    values = dict(zip(overall["metric"], overall["value"], strict=True))
    return {"sMAPE": values["smape"], "MASE": values["mase"], "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("name", nargs="?", choices=COMPETITIONS, help="all three when left out")
    parser.add_argument("--validation", action="store_true", help="use training values alone")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth series")
    options = parser.parse_args()
    if not FOLDER.is_dir():
        parser.error(f"{FOLDER} does not exist. Set PREQUENT_DATA to the data folder.")
    for name in [options.name] if options.name else COMPETITIONS:
        competition = COMPETITIONS[name]
        frame = table(competition, options.validation, options.every)
        models = ["seasonal_naive", "auto"]
        results = pd.DataFrame([measure(competition, frame, each) for each in models], models)
        # OWA is relative to Naive2, whose published scores hold for the whole test split alone.
        if name == "m4" and not options.validation and options.every == 1:
            naive2 = pd.read_csv(FOLDER / "m4_hourly_published_scores.csv", index_col="method")
            relative = results[["sMAPE", "MASE"]] / naive2.loc[["Naive2"], ["smape", "mase"]].values
            results.insert(2, "OWA", relative.mean(axis=1))
        split = "validation" if options.validation else "test"
        print(f"{competition.title}, {frame['series'].nunique():,} series, {split} split")
        print(results.round(3).round({"seconds": 1}).to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
