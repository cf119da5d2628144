"""What `forecast` does, from a saved forecaster and newer data to a CSV."""

import io
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd
import typer

from prequent import Fitted, Host
from prequent_cli import parts
from prequent_cli.outputs import answers_beside, write_files
from prequent_cli.ownership import ANSWERS, FORECAST
from prequent_cli.sheets import as_csv
from prequent_cli.summary import show_answers, show_forecast
from prequent_cli.terminal import say


class _Table(NamedTuple):
    """It may be too large to hold."""

    chunks: Callable[[], Iterable[pd.DataFrame]]
    whole: bool = True

    @property
    def first(self) -> pd.DataFrame:
        return next(iter(self.chunks()))


def forecast_to(
    out: Path | None,
    model: Path,
    data: list[Path],
    opened: Callable[[Host], Fitted],
    hosting: AbstractContextManager[Host],
) -> None:
    with ExitStack() as stack:
        with hosting as host:
            fitted, source = opened(host), data if len(data) > 1 else data[0]
            questions = fitted.task.questions
            beside = answers_beside(out, model, *data) if out and questions else None
            if data[0].is_dir():
                # A cluster's workers are more likely to share the folder of `out`.
                near = out and next(each for each in out.absolute().parents if each.exists())
                folder = stack.enter_context(TemporaryDirectory(prefix=".prequent-", dir=near))
                table, *answers = _from_files(fitted, source, folder, host)
            else:
                frames = [fitted.forecast(source), *([fitted.answers(source)] if questions else [])]
                table, *answers = map(_held, frames)
        if out:
            files = {out: (FORECAST, lambda file: as_csv(table.chunks())(file))}
            if beside:
                files[beside] = (ANSWERS, lambda file: as_csv(answers[0].chunks())(file))
            write_files(files)
            if not table.whole:
                say(f"Below is one partition. All are in {out}.")
            show_forecast(table.first)
        elif sys.stdout.isatty():
            as_csv(table.chunks())(text := io.BytesIO())
            say(text.getvalue().decode().removesuffix("\n"))
        else:
            as_csv(table.chunks())(typer.get_binary_stream("stdout"))
        for each in answers:
            show_answers(each.first, questions, sys.stdout if out else sys.stderr)


def _held(frame: pd.DataFrame) -> _Table:
    return _Table(lambda: [frame])


def _from_files(fitted: Fitted, source: Path | list[Path], folder: str, host: Host) -> list[_Table]:
    files = {
        target: each.forecast_files(folder, source, **parts.spreading(host))
        for target, each in fitted.by_target.items()
    }

    def table(name: str) -> _Table:
        paths = {target: each[name] for target, each in files.items()}
        if any(each[1:] for each in paths.values()):
            return _Table(lambda: parts.chunks(fitted.data, paths), False)
        return _held(pd.concat(parts.chunks(fitted.data, paths), ignore_index=True))

    return list(map(table, next(iter(files.values()))))
