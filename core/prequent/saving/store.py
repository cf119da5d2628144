"""Finished work on disk, for a run that resumes. A private cache: nothing in it is a format."""

from __future__ import annotations

import os
import secrets
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from prequent.discovery.identity import FLEETING, fingerprint
from prequent.discovery.registry import Registry
from prequent.discovery.versions import software
from prequent.errors import InputError, PluginError
from prequent.saving import archive
from prequent.saving.exact import Exact, TransientError

Value = TypeVar("Value")

_HOLDS = "job"
_SMALL = 2**20
_BYTES_A_SECOND = 100e6
"""A large value that was made faster than this is hardly worth a disk's time."""


@dataclass
class _Tally:
    """What a store has in common with those within it."""

    reused: int = 0
    made: set[str] = field(default_factory=set)
    unsure: set[Path] = field(default_factory=set)
    """The folders in and below which a plugin has failed."""
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True, eq=False)
class FolderStore:
    """A file for each piece of work, and until that is written, a folder for its parts."""

    folder: Path
    registry: Registry
    resume: bool
    _tally: _Tally = field(default_factory=_Tally)

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's workers have no store: what they send back is kept here."""
        return type(None), ()

    def kept(self, about: Any, make: Callable[[], Value], least: float = 0) -> Value:
        parts = self.within(about).folder
        entry, lasting = parts.with_suffix(".zip"), FLEETING not in parts.name
        if self.resume and lasting and (found := self._read(entry)):
            value: Value = found[0]
            return value
        started = time.perf_counter()
        try:
            value = make()
        except PluginError:
            self._doubt()
            raise
        seconds = time.perf_counter() - started
        worthy = lasting and seconds >= least and parts not in self._tally.unsure
        if worthy and self._write(entry, value, seconds) and parts.is_dir():
            shutil.rmtree(parts, ignore_errors=True)
        return value

    def within(self, about: Any) -> FolderStore:
        key = fingerprint((about, software(), self.registry.offered()))
        return replace(self, folder=self.folder / key)

    def count_reused(self) -> int:
        """How many pieces of an earlier run's work were served since this was last asked."""
        with self._tally.lock:
            count, self._tally.reused = self._tally.reused, 0
        return count

    def _read(self, entry: Path) -> tuple[Any] | None:
        try:
            with archive.reading(entry, _HOLDS, self.registry) as (content, codec):
                value = Exact(self.registry, codec.arrays, codec.blobs).decode(content["value"])
        except InputError:
            return None
        with self._tally.lock:
            self._tally.reused += entry.name not in self._tally.made
        return (value,)

    def _write(self, entry: Path, value: Any, seconds: float) -> bool:
        codec, partial = Exact(self.registry), self.folder / f"{secrets.token_hex(6)}.partial"
        try:
            content = {"value": codec.encode(value)}
            size = sum(each.nbytes for each in codec.arrays.values()) + sum(map(len, codec.blobs))
            if size > max(seconds * _BYTES_A_SECOND, _SMALL):
                return False
            if not self.folder.is_dir():
                self.folder.mkdir(parents=True, exist_ok=True)
            # There is no wait for the disk: after a power cut, the checksums tell what is whole.
            with partial.open("xb") as file:
                archive.write(file, _HOLDS, content, codec)
            partial.replace(entry)
        except Exception as error:
            # Neither a state that cannot be saved nor a full disk may cost the result.
            if isinstance(error, TransientError) or isinstance(error.__cause__, TransientError):
                self._doubt()
            with suppress(OSError):
                partial.unlink()
            return False
        self._tally.made.add(entry.name)
        return True

    def _doubt(self) -> None:
        """What was built around a plugin's failure is no more to be kept than the failure is."""
        self._tally.unsure.update((self.folder, *self.folder.parents))


def store_in(
    folder: str | os.PathLike[str] | None, resume: bool, registry: Registry
) -> FolderStore | None:
    """The store that a host's arguments ask for. It leaves the disk alone until work is done."""
    if folder is None:
        if resume:
            raise InputError("`resume` needs the `folder` in which the earlier run kept its jobs.")
        return None
    return FolderStore(Path(folder).absolute() / "jobs", registry, resume)
