"""The run for a data file that comes with no run file."""

import inspect
import math
from collections.abc import Mapping
from typing import Any

from prequent import Host, InputError, Key, Run, Study
from prequent_cli import commands

_CANDIDATES = ("auto", "ridge", "theta")
_MOST_FORECASTS = 100_000
_FEWEST_ORIGINS = 20
"""For a series of average length. Many series do not make up for few origins in the verdict."""


def quick_study(data: Mapping[str, Any], keys: Mapping[str, Any], host: Host) -> Study:
    """A small set of forecasters on the data, with what was inferred written into the run."""
    try:
        return _study(data, keys, host)
    except InputError as error:
        problem, flag = error.worded(_flag), _flag(error.key)
        raise InputError(f"{flag}: {problem}" if flag.startswith("--") else problem) from None


def _flag(key: Key) -> str:
    """What someone who gave flags calls a key of the run file."""
    flags = [each for each in key if each in inspect.signature(commands.run).parameters]
    return f"--{flags[0]}".replace("_", "-") if flags else f"`{'.'.join(map(str, key))}`"


def _study(data: Mapping[str, Any], keys: Mapping[str, Any], host: Host) -> Study:
    keys = dict(keys)
    if keys.get("predict") != "direction":
        keys["levels"] = [80, 95]
    study = Study(Run(data=data, forecasters={}, **keys), **host)
    tasks = study.tasks.values()
    keys["metrics"] = _metrics(study.run, any(each.sparse for each in tasks))
    found = study.layout.model_dump(include={"time", "frequency", "date_order", "decimal"})
    if not study.layout.dated:
        del found["frequency"]
    data = {**data, **{k: v for k, v in found.items() if v is not None and k not in data}}
    if (stride := _stride(study, max(each.stride for each in tasks))) > 1:
        keys["backtest"] = {**keys.get("backtest", {}), "stride": stride}
    forecasters = {name: {"model": name} for name in _CANDIDATES}
    while True:
        study = study.with_run(Run(data=data, **keys, forecasters=forecasters))
        try:
            study.check()
        except InputError as error:
            if error.key[:1] != ("forecasters",) or error.key[1] not in forecasters:
                raise
            del forecasters[str(error.key[1])]
            study.note(f"{error.key[1]} is left out. {error.problem}")
        else:
            return study


def _metrics(run: Run, sparse: bool) -> list[str]:
    if run.predict == "direction":
        return ["accuracy", "f1", "brier"]
    # Where most readings are 0, absolute error rewards forecasting nothing.
    points = ["rmsse", "mae", "rmse", "bias"] if sparse else ["mae", "rmse", "mase"]
    return [*points, "coverage", *["pinball"] * bool(run.quantiles)]


def _stride(study: Study, spacing: int) -> int:
    """Thin a long test span, which would take long and tell no more, but leave enough to test.

    `spacing` is the steps between two origins before that: with `issue`, a day's or a week's.
    """
    run, origins = study.run, study.count_origins()
    needed = math.ceil(origins * max(run.horizon, 1) / _MOST_FORECASTS)
    if needed == 1:
        return 1
    # A stride this long leaves each tested series one origin.
    backtest = run.backtest.model_copy(update={"stride": origins * spacing})
    series = study.with_run(run.model_copy(update={"backtest": backtest})).count_origins()
    longest = max(origins // (series * _FEWEST_ORIGINS), 1)
    # With no factor in common with a clock's cycles, origins fall on every hour and weekday.
    even = [each for each in range(1, longest + 1) if math.gcd(each, 2 * 3 * 5 * 7) == 1]
    if len(even) == 1:
        # Failing that, a stride within the horizon still leaves no step of the span unscored.
        return min(needed, longest, max(run.horizon // spacing, 1)) * spacing
    return next((each for each in even if each >= needed), even[-1]) * spacing
