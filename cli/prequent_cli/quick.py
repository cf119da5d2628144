"""The run for a data file that comes with no run file."""

import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from prequent import Host, InputError, Run, Study
from prequent_cli.outputs import Write, as_text

_NAME = "run.yaml"
_CANDIDATES = ("auto", "ridge", "theta")
_MOST_FORECASTS = 100_000


def quick_study(data: Mapping[str, Any], keys: Mapping[str, Any], host: Host) -> Study:
    """A small set of forecasters on the data, with what was inferred written into the run."""
    try:
        return _study(data, keys, host)
    except InputError as error:
        raise InputError(_with_flags(error.problem, error.key)) from None


def _with_flags(problem: str, key: tuple[str | int, ...]) -> str:
    """A message about a run file's keys, for someone who gave flags."""

    def flag(name: object) -> str:
        return f"--{name}".replace("_", "-")

    problem = re.sub(r"`data\.reader` to \{name: csv.*?\}", "--encoding or --separator", problem)
    problem = problem.replace("`data.reader` to {name: excel, sheet: ...}", "--sheet")
    problem = re.sub(r"`(?:data|backtest)\.(?!reader|where)(\w+)`", lambda m: flag(m[1]), problem)
    names = [each for each in key if each not in ("data", "backtest", "reader", "path")]
    return f"{flag(names[0])}: {problem}" if names else problem


def _study(data: Mapping[str, Any], keys: Mapping[str, Any], host: Host) -> Study:
    keys = dict(keys)
    direction = keys.get("predict") == "direction"
    keys["metrics"] = ["accuracy", "f1"] if direction else ["mae", "rmse", "mase", "coverage"]
    if not direction:
        keys["levels"] = [80, 95]
    study = Study(Run(data=data, forecasters={}, **keys), **host)
    found = study.layout.model_dump(include={"time", "frequency", "date_order", "decimal"})
    if not study.layout.dated:
        del found["frequency"]
    data = {**data, **{key: value for key, value in found.items() if value is not None}}
    # Every origin of a long test span would take long and tell no more.
    forecasts = study.count_origins() * max(keys["horizon"], 1)
    if forecasts > _MOST_FORECASTS:
        keys["backtest"] = {**keys.get("backtest", {}), "stride": _stride(forecasts)}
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


def own_run_file(run: Run, folder: Path) -> dict[str, Write]:
    """The run as a file in `folder`, which finds the data from there."""
    _check_untouched(folder / _NAME)
    paths = run.data.path
    assert paths is not None

    def from_folder(path: str) -> str:
        data, start = Path(path).resolve(), folder.resolve()
        return os.path.relpath(data, start) if data.drive == start.drive else str(data)

    moved = from_folder(paths) if isinstance(paths, str) else list(map(from_folder, paths))
    data = run.data.model_copy(update={"path": moved})
    text = run.model_copy(update={"data": data}).to_yaml()
    return {_NAME: as_text(_heading(text) + text)}


def _check_untouched(path: Path) -> None:
    """Refuse to write over a run file that the user wrote or has edited since."""
    if path.is_file():
        heading, _, text = path.read_text(encoding="utf-8", errors="replace").partition("\n")
        if heading + "\n" != _heading(text):
            raise InputError(f"{path} is a run file of your own. Move it, or choose another --out.")


def _heading(text: str) -> str:
    return f"# Written by Prequent ({zlib.crc32(text.encode()):08x}). Yours to edit and run.\n"


def _stride(forecasts: int) -> int:
    """The first stride that thins enough and shares no factor with a clock's cycles."""
    stride = -(-forecasts // _MOST_FORECASTS)
    while any(stride % factor == 0 for factor in (2, 3, 5, 7)):
        stride += 1
    return stride
