"""Checks on a reader: with files that it cannot read, and with a sample if there is one."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from prequent import InputError, Reader
from prequent_verify.conformance.check import Breach, Check, attempt, require
from prequent_verify.conformance.subject import Subject


def reader_checks(subject: Subject, sample: Path | None) -> Iterator[Check]:
    reader: Reader = subject.build()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, sample.name if sample else "data")
        yield attempt("missing file", _missing, reader, path)
        yield attempt("empty file", _unreadable, reader, path, b"")
        yield attempt(
            "foreign file", _unreadable, reader, path, np.random.default_rng(0).bytes(999)
        )
        if sample:
            for name, test in (
                ("shapes", _shapes),
                ("determinism", _determinism),
                ("untouched inputs", _untouched),
            ):
                # A copy, in case the reader writes to it.
                shutil.copyfile(sample, path)
                yield attempt(name, test, reader, path)


def _missing(reader: Reader, path: Path) -> str:
    try:
        reader.read(path, ["y"])
    except (InputError, FileNotFoundError):
        return "It is refused."
    raise Breach("It returned a table for a file that does not exist.")


def _unreadable(reader: Reader, path: Path, content: bytes) -> str:
    path.write_bytes(content)
    try:
        table = reader.read(path, ["y"])
    except InputError as error:
        return f"It is refused: {error.problem}"
    except Exception as error:
        raise Breach(f"It raised {type(error).__name__} ({error}). Raise `InputError`.") from error
    require(table.empty or "y" not in table.columns, "It returned data that is not in the file.")
    return "It finds no such data as a run asks for."


def _shapes(reader: Reader, path: Path) -> str:
    table: object = reader.read(path, [])
    if not isinstance(table, pd.DataFrame):
        raise Breach(f"It returned {type(table).__name__}, not a frame.")
    require(not table.empty, "It found nothing in the sample.")
    return f"The sample has {len(table):,} rows and {table.shape[1]:,} columns."


def _determinism(reader: Reader, path: Path) -> str:
    require(reader.read(path, []).equals(reader.read(path, [])), "Two readings of a file differ.")
    return "Two readings of the sample agree."


def _untouched(reader: Reader, path: Path) -> str:
    before = path.read_bytes()
    reader.read(path, [])
    require(path.is_file() and path.read_bytes() == before, "It changed the file that it read.")
    return "The file stays as it was."
