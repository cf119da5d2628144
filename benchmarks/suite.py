"""`auto` beside Chronos-2 on 24 real tasks from public benchmarks.

    python benchmarks/suite.py [TASK ...] [--systems auto chronos-2 auto+chronos] [--validation]

Tasks and their scorer are read from `suite/` in the folder that PREQUENT_DATA names. Design
choices belong on `--validation`, which drops all that follows a task's first cut-off.
"""

import argparse
import importlib.util
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import prequent
from measures import DATA

FOLDER = DATA / "suite"
RIVAL = "chronos-2"
DECILES = [each / 10 for each in range(1, 10)]
COLUMNS = [f"q{each:g}" for each in DECILES]


@cache
def scorer():
    spec = importlib.util.spec_from_file_location("score", FOLDER / "score.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_span(task):
    return int(task["horizon"] + task["step"] * (task["windows"] - 1))


def load(name, validation=False, every=1):
    task, data = scorer().load(name)
    if not task["multivariate"]:
        data = data[data["series"].isin(data["series"].unique()[::every])]
    if validation:
        data = data[data.groupby("series").cumcount(ascending=False) >= test_span(task)]
        room = int(data.groupby("series").size().median()) * 2 // 5
        task = task.copy()
        task["windows"] = int(np.clip(room // task["step"], 1, task["windows"]))
        data = data[data.groupby("series")["y"].transform("size") > test_span(task) + 1]
    return task, data


def run_of(task, model):
    roles = {role: scorer().columns(task, role) for role in ("known", "past", "static")}
    data = {"time": "time", "target": "y", "series": "series", **roles}
    independent = bool(task["independent"])
    return prequent.Run(
        data=data | {"independent": independent},
        horizon=int(task["horizon"]),
        season=int(task["season"]) if independent else None,
        backtest={"test": test_span(task), "stride": int(task["step"])},
        forecasters={"it": {"model": model}},
        metrics=["mase"],
        quantiles=DECILES,
    )


def with_prequent(model, task, data):
    """One backtest, from the table to the scores, baselines included."""
    rows = prequent.backtest(run_of(task, model), data, workers=1).forecasts
    rows = rows[rows["forecaster"] == "it"].astype({"series": str})
    cutoffs = scorer().cutoffs(task, data)
    # A series that has ended has no forecast, and no reading to score one on.
    return rows.merge(cutoffs, left_on=["series", "origin"], right_on=["series", "cutoff"])


@cache
def pipeline():
    import torch
    from chronos import BaseChronosPipeline

    torch.set_num_threads(1)
    return BaseChronosPipeline.from_pretrained("amazon/chronos-2")


def with_chronos(task, data):
    """The library, as its authors ran it: whole histories, 100 series informing each other."""
    known, past = (scorer().columns(task, role) for role in ("known", "past"))
    horizon, tables = int(task["horizon"]), []

    def columns(rows, names):
        return {name: rows[name].to_numpy(np.float32) for name in names}

    for window, before, after in scorer().windows(task, data):
        seen, ahead = dict(list(before.groupby("series"))), dict(list(after.groupby("series")))
        groups = [list(seen)] if task["multivariate"] else [[name] for name in seen]
        inputs = [
            {
                "target": np.array([seen[name]["y"] for name in group], np.float32),
                "past_covariates": columns(seen[group[0]], past + known),
                "future_covariates": columns(ahead[group[0]], known),
            }
            for group in groups
        ]
        found, _ = pipeline().predict_quantiles(
            inputs, horizon, DECILES, batch_size=100, cross_learning=True
        )
        table = pd.DataFrame(np.concatenate(found).reshape(-1, len(DECILES)), columns=COLUMNS)
        steps = np.tile(np.arange(1, horizon + 1), len(seen))
        tables.append(
            table.assign(series=np.repeat(list(seen), horizon), window=window, step=steps)
        )
    return pd.concat(tables).assign(forecast=lambda table: table["q0.5"])


SYSTEMS = {
    "auto": partial(with_prequent, "auto"),
    "auto+chronos": partial(with_prequent, {"name": "auto", "also": ["chronos"]}),
    RIVAL: with_chronos,
}


def measure(system, task, data):
    if "chronos" in system:
        pipeline()  # Loading the weights is not counted.
    started = time.process_time()
    with threadpool_limits(1):
        forecasts = SYSTEMS[system](task, data)
    seconds = time.process_time() - started
    scores = scorer().score(task, data, forecasts)
    return {"mase": scores["mase"], "prob": scores["prob"], "seconds": seconds}


def compared(results, published):
    """Errors over the rival's, as published or else as measured, and CPU seconds."""
    table = results.pivot(index="task", columns="system")
    if published:
        reference = pd.read_csv(FOLDER / "reference.csv", index_col="task")
        rival = reference[reference["model"] == "Chronos-2"].loc[table.index]
    elif RIVAL in table["mase"]:
        rival = table.xs(RIVAL, axis=1, level="system")
    else:
        return table
    for score in ("mase", "prob"):
        table[score] = table[score].div(rival[score], axis=0)
    overall = np.exp(np.log(table).mean())
    overall["seconds"] = table["seconds"].sum().to_numpy()
    return pd.concat([table, overall.to_frame("geometric mean, or total").T])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tasks", nargs="*", help="all 24 when left out")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=["auto", RIVAL])
    parser.add_argument("--validation", action="store_true", help="use earlier windows alone")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth series")
    parser.add_argument("--keep", type=Path, metavar="CSV", help="add to, and reuse, these results")
    options = parser.parse_args()
    if not FOLDER.is_dir():
        parser.error(f"{FOLDER} does not exist. Set PREQUENT_DATA to the data folder.")
    tasks = scorer().tasks()
    names = options.tasks or list(tasks.index[tasks["set"] == "main"])
    split = {"validation": options.validation, "every": options.every}
    kept = options.keep and options.keep.exists()
    rows = pd.read_csv(options.keep).to_dict("records") if kept else []
    wanted = []
    for name in names:
        for system in options.systems:
            key = {"task": name, "system": system}
            row = next((each for each in rows if (key | split).items() <= each.items()), None)
            if row is None:
                rows.append(row := key | split | measure(system, *load(name, **split)))
                print(*row.values(), flush=True)
                if options.keep:
                    pd.DataFrame(rows).to_csv(options.keep, index=False)
            wanted.append(row)
    results = pd.DataFrame(wanted).drop(columns=list(split))
    published = not options.validation and options.every == 1
    print(compared(results, published).round(3).to_string())


if __name__ == "__main__":
    main()
