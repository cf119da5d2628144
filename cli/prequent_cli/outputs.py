"""Writing a run's results into its folder."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from prequent import InputError, Run, replacing

Write = Callable[[BinaryIO], object]

MANIFEST = "run.json"
RESULTS = (
    *("backtest.csv", "scores.csv", "series_scores.csv", "comparisons.csv", "trials.csv"),
    *("losses.csv", "published.csv", "forecast.csv", "model.prequent", "report.html"),
)


def check_folder(folder: Path, run: Run) -> None:
    """Refuse, before any training, a folder that cannot take the results."""
    for name in (*RESULTS, MANIFEST):
        check_file(folder / name, *data_files(run))


def check_file(path: Path, *inputs: Path) -> None:
    existing = next(each for each in path.absolute().parents if each.exists())
    if path.is_dir() or not existing.is_dir() or not os.access(existing, os.W_OK):
        problem = "it is a folder" if path.is_dir() else f"{existing} is not a writable folder"
        raise InputError(f"Cannot write {path}: {problem}. Choose another --out.")
    written = path.resolve()
    if any(written == each.resolve() or written.match(str(each.resolve())) for each in inputs):
        raise InputError(f"{path} is, or would be read as, an input. Choose another --out.")


def data_files(run: Run) -> list[Path]:
    paths = run.data.path or []
    return [Path(each) for each in ([paths] if isinstance(paths, str) else paths)]


def as_text(text: str) -> Write:
    return lambda file: file.write(text.encode())


def write_file(path: Path, write: Write) -> None:
    with replacing(path) as file:
        write(file)


def write_results(folder: Path, files: Mapping[str, Write], manifest: Mapping[str, Any]) -> None:
    """Write every file under a hidden name, then move them all into place, `run.json` last.

    So a folder with a `run.json` holds one run's whole results. What an earlier run wrote and this
    one does not, such as its saved model, moves to `earlier/`. So do its model and forecast
    when this run is incomplete, and may have fallen back on the baseline.
    """
    described = json.dumps({**manifest, "files": list(files)}, indent=2, ensure_ascii=False)
    spared = () if manifest["complete"] else ("model.prequent", "forecast.csv")
    stale = [name for name in _earlier_files(folder) if name not in files or name in spared]
    with ExitStack() as stack:
        for name, write in {MANIFEST: as_text(described + "\n"), **files}.items():
            write(stack.enter_context(replacing(folder / name)))
        for name in stale:
            (folder / "earlier").mkdir(exist_ok=True)
            (folder / name).replace(folder / "earlier" / name)
        (folder / MANIFEST).unlink(missing_ok=True)


def _earlier_files(folder: Path) -> list[str]:
    try:
        listed = json.loads((folder / MANIFEST).read_bytes())["files"]
        return [name for name in RESULTS if name in listed and (folder / name).exists()]
    except (OSError, ValueError, LookupError, TypeError):
        return []
