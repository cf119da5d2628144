"""The tables that jobs write, since no one process could hold them."""

import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from prequent.errors import InputError

_SHARED = "On a cluster, the results need a folder that every machine has at the same path."


def written(tables: Iterable[pd.DataFrame], folder: Path) -> list[str]:
    """The names are new, so a job that runs twice spoils nothing."""
    paths = []
    for table in tables:
        paths.append(str(folder / f"{secrets.token_hex(8)}.parquet"))
        try:
            table.to_parquet(paths[-1], index=False)
        except OSError as error:
            raise InputError(f"A job cannot write in {folder} ({error}). {_SHARED}") from None
    return paths


def check_written(paths: Iterable[str | Path]) -> None:
    for path in paths:
        if not Path(path).is_file():
            raise InputError(f"A job wrote {path}, which is not here. {_SHARED}")


def read_back(paths: Iterable[str | Path]) -> Iterator[pd.DataFrame]:
    return map(pd.read_parquet, paths)
