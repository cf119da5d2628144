"""Changing several files of a folder at once: all of them or none, whatever stops the process."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from prequent import PrequentError, replacing
from prequent_cli.ownership import HIDDEN, Ledger, read_json

Write = Callable[[BinaryIO], object]

SWAP_LOCK = "swap.lock"
_WORK = f"{HIDDEN}/swap"
_JOURNAL = f"{_WORK}/journal.json"


class BlockedError(PrequentError):
    """A file is in the way. The folder is as it was."""


def held(path: Path) -> BlockedError:
    return BlockedError(f"{path} is open in another program, or is protected.")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other command is changing `folder`, and undo what a killed one left."""
    (folder / HIDDEN).mkdir(parents=True, exist_ok=True)
    with FileLock(folder / HIDDEN / SWAP_LOCK):
        _restore(folder)
        try:
            yield
        finally:
            # If this fails too, the journal stays for the next command.
            with suppress(OSError):
                _restore(folder)


def stage(folder: Path, files: Mapping[str, Write | Path]) -> dict[str, str]:
    """Write or link files out of sight in a locked folder. Gives their paths from that folder."""
    staged = {name: f"{_WORK}/new/{name}" for name in files}
    for name, write in files.items():
        (folder / staged[name]).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(write, Path):
            _link(write, folder / staged[name])
            continue
        with (folder / staged[name]).open("xb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
    return staged


def swap(folder: Path, ledger: Ledger, sources: Mapping[str, str]) -> None:
    """Move each source to its name, in order, in a locked folder.

    What they replace leaves first, in the opposite order. So old and new never lie side by side,
    and the last name is there only while all the others are.
    """
    ledger.expect({name: folder / source for name, source in sources.items()})
    moves = [(source, name) for name, source in sources.items()]
    if len(moves) > 1:
        leaving = [name for _, name in reversed(moves) if (folder / name).exists()]
        moves = [*((name, discarded(name)) for name in leaving), *moves]
        with replacing(folder / _JOURNAL) as file:
            file.write(json.dumps(dict(enumerate(moves))).encode())
    for source, target in moves:
        try:
            _move(folder / source, folder / target)
        except PermissionError as error:
            raise held(folder / (target if source.startswith(HIDDEN) else source)) from error
    (folder / _JOURNAL).unlink(missing_ok=True)


def _restore(folder: Path) -> None:
    """Take back the moves of a swap that did not end, and clear its files."""
    ledger = Ledger(folder)
    for source, target in reversed(read_json(folder / _JOURNAL).values()):
        inside = all(
            (folder / each).resolve().is_relative_to(folder.resolve()) for each in (source, target)
        )
        if not inside or os.path.lexists(folder / source):
            continue
        # A file that the user has changed since is theirs, and stays.
        if (folder / target).exists() and (target.startswith(HIDDEN) or ledger.wrote(target)):
            _move(folder / target, folder / source)
    (folder / _JOURNAL).unlink(missing_ok=True)
    shutil.rmtree(folder / _WORK, ignore_errors=True)
    for partial in (folder / HIDDEN).glob(".*.partial"):
        partial.unlink()


def discarded(name: str) -> str:
    """Where a swap moves a file that is to go."""
    return f"{_WORK}/old/{name}"


def _link(source: Path, target: Path) -> None:
    """The source stays, for a run that resumes."""
    try:
        target.hardlink_to(source)
    except OSError:  # Not every file system has links.
        shutil.copyfile(source, target)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
