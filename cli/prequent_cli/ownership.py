"""Telling the files that Prequent wrote, and may replace, from the user's own."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from prequent import replacing
from prequent_cli.run_file import RUN_FILE, is_untouched

HIDDEN = ".prequent-files"
MANIFEST = "run.json"

# How a file that Prequent wrote begins.
_SAVED = rb'PK\x03\x04.{26}manifest\.json\{"format": \d+, "prequent"'
_SPREAD = rb"(,(lo_|hi_|q)[\d.]+)*(,probability)?(,fallback)?\n"
# A file of format 1 does not say what it holds, which is always a forecaster.
MODEL = re.compile(_SAVED + rb': "[^"]*"(?!, "holds": "(?!forecaster"))', re.DOTALL)
FORECAST = re.compile(rb"(target,)?forecaster,series,(.+,)?step,time,forecast" + _SPREAD)
ANSWERS = re.compile(rb"(target,)?forecaster,series,(.+,)?question,forecast" + _SPREAD)
AUDIT = re.compile(rb"(target,)?forecaster,check,passed,detail\n")
_RESULT = re.compile(
    _SAVED + rb"|(target,)?(forecaster,|model,metric,step,)|date,co2\n|<!doctype html>|PAR1",
    re.DOTALL,
)
_COPY_SECONDS = 0.25
"""How long after `run.json` its files may be dated, as they are in a copy of their folder."""


class Ledger:
    """The hashes of what Prequent wrote in a folder, by each file's path from there."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / HIDDEN / "written.json"
        entries = read_json(self._path).items()
        self._hashes = {name: known for name, known in entries if isinstance(known, list)}
        self._digests: dict[str, str] = {}

    def wrote(self, name: str) -> bool:
        """Whether this file is there, and is as a command left it."""
        path = self._folder / name
        if path.is_symlink() or not path.is_file():
            return False
        if name == RUN_FILE:
            return is_untouched(path)
        if name in self._hashes:
            return self._digest(name) in self._hashes[name]
        return self._is_listed(name)

    def may_replace(self, name: str, kind: re.Pattern[bytes] | None = None) -> bool:
        """`kind` is for a command with one output, which may replace only another of its kind."""
        path = self._folder / name
        if not os.path.lexists(path):
            return True
        if kind is None or path.is_symlink() or not path.is_file():
            return self.wrote(name)
        if path.stat().st_size == 0:
            return True
        # Nobody edits a saved model, and Python saves them too, with no entry here.
        return _begins(path, kind) and (
            kind is MODEL or name not in self._hashes or self.wrote(name)
        )

    def expect(self, sources: Mapping[str, Path]) -> None:
        """Record that each name is about to hold its source's bytes.

        The bytes that it holds now stay on record, so this is true whether or not that happens.
        """
        hashes = {name: each for name, each in self._hashes.items() if self._exists(name)}
        for name, source in sources.items():
            held = [self._digest(name)] if self._exists(name) else []
            hashes[name] = [*held, _digest(source)]
        with replacing(self._path) as file:
            file.write(json.dumps(hashes, indent=2).encode())

    def _exists(self, name: str) -> bool:
        return (self._folder / name).is_file()

    def _digest(self, name: str) -> str:
        if name not in self._digests:
            self._digests[name] = _digest(self._folder / name)
        return self._digests[name]

    def _is_listed(self, name: str) -> bool:
        """For a folder with no hashes: release 0.1.0 kept none, and a copy may lack them."""
        described, path = manifest(self._folder), self._folder / name
        if not described or name == MANIFEST:
            return bool(described)
        # `run.json` was moved into place last, which set its `st_ctime`.
        last = (self._folder / MANIFEST).stat()
        since = path.stat().st_mtime - max(last.st_mtime, last.st_ctime)
        return name in described["files"] and since <= _COPY_SECONDS and _begins(path, _RESULT)


def manifest(folder: Path) -> dict[str, Any]:
    """A folder's `run.json`. Empty if there is none, or it is another program's."""
    found = read_json(folder / MANIFEST)
    ours = {"complete", "verdict", "data_hash"} <= found.keys()
    return found if ours and isinstance(found.get("files"), list) else {}


def read_json(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes()) if path.is_file() else {}
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _begins(path: Path, pattern: re.Pattern[bytes]) -> bool:
    with path.open("rb") as file:
        return pattern.match(file.read(2**16)) is not None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
