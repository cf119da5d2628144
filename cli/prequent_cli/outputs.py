"""Where a command's files go, so that none costs the user a file or an earlier run."""

import itertools
import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prequent import InputError, PrequentError, Run
from prequent_cli.ownership import ANSWERS, HIDDEN, MANIFEST, Ledger, manifest
from prequent_cli.parts import PART
from prequent_cli.swapping import BlockedError, Write, discarded, held, locked, stage, swap

BACKTESTED = (
    *("backtest.csv", "scores.csv", "series_scores.csv", "comparisons.csv", "trials.csv"),
    *("confidence_set.csv", "losses.csv", "published.csv", "report.html", "result.prequent"),
)
RESULTS = (*BACKTESTED, "forecast.csv", "model.prequent")
ANSWERED = ("backtest_answers.csv", "answers.csv")
"""What a run with `questions` adds: from the backtest, and live."""
BY_LEVEL = "level_scores.csv"
EFFECTS = "grid_effects.csv"
DIRECTION = "direction_tests.csv"
_ANY = (*RESULTS, *ANSWERED, BY_LEVEL, EFFECTS, DIRECTION)

_PARTIAL = f".{'[0-9a-f]' * 12}.partial"


@dataclass(frozen=True)
class Placed:
    folder: Path
    reason: str = ""
    """Why that is not the folder that was asked for."""


def as_text(text: str) -> Write:
    return lambda file: file.write(text.encode())


def data_files(run: Run) -> list[Path]:
    paths = run.data.path or []
    return [Path(each) for each in ([paths] if isinstance(paths, str) else paths)]


def check_place(path: Path, *inputs: Path) -> None:
    """Refuse a path that cannot be written, or that the command reads."""
    existing = next(each for each in path.absolute().parents if each.exists())
    if path.is_dir() or not existing.is_dir() or not os.access(existing, os.W_OK):
        problem = "it is a folder" if path.is_dir() else f"{existing} is not a writable folder"
        raise InputError(f"Cannot write {path}: {problem}. Choose another --out.")
    written = path.resolve()
    if any(written == each.resolve() or written.match(str(each.resolve())) for each in inputs):
        raise InputError(f"{path} is, or would be read as, an input. Choose another --out.")
    if folder := next((each for each in inputs if each.resolve() in written.parents), None):
        raise InputError(f"{path} is inside the data folder {folder}. Choose another --out.")


def check_file(path: Path, kind: re.Pattern[bytes], *inputs: Path) -> None:
    """Refuse, before any training, a path that cannot take a command's one output."""
    check_place(path, *inputs)
    _refuse_foreign(path.parent, [path.name], kind)


def answers_beside(forecast: Path, *inputs: Path) -> Path:
    """Where the answers go that belong to a forecast. Refuses a place that cannot take them."""
    path = forecast.with_name("answers.csv")
    if forecast.name.lower() == path.name:
        raise InputError(f"The answers go to {path}. Give the forecast another name with --out.")
    if forecast.name != "forecast.csv" and path.name in manifest(path.parent).get("files", ()):
        raise InputError(f"{path} belongs to the run in that folder. Choose another --out folder.")
    check_file(path, ANSWERS, *inputs)
    return path


def write_file(path: Path, kind: re.Pattern[bytes], write: Write) -> None:
    write_files({path: (kind, write)})


def write_files(files: Mapping[Path, tuple[re.Pattern[bytes], Write]]) -> None:
    """Write files that belong together, in one folder: all of them or none.

    If something has come in the way, the work is kept under other names, and that is raised.
    """
    first = next(iter(files))
    folder, (kinds, writes) = first.parent, zip(*files.values(), strict=True)

    def put(paths: Iterable[Path]) -> None:
        names = [path.name for path in paths]
        with locked(folder):
            staged, ledger = stage(folder, dict(zip(names, writes, strict=True))), Ledger(folder)
            for name, kind in zip(names, kinds, strict=True):
                _check_way(folder, ledger, [name], kind)
            swap(folder, ledger, staged)

    with _explained(first):
        try:
            put(files)
        except BlockedError as blocked:
            numbered = zip(*map(_numbered, files), strict=False)
            spares = next(each for each in numbered if not any(map(os.path.lexists, each)))
            put(spares)
            new = "one is" if len(spares) == 1 else "ones are"
            where = " and ".join(map(str, spares))
            raise PrequentError(f"{blocked} The new {new} {where}.") from None


def clear_way(folder: Path, names: Collection[str]) -> None:
    """Refuse a folder in which `names` cannot be written, and clear what a killed save left."""
    names = [*names, MANIFEST]
    for name in names:
        check_place(folder / name)
    _refuse_foreign(folder, names)
    for partial in folder.glob(_PARTIAL):
        partial.unlink(missing_ok=True)


def write_results(
    folder: Path, files: Callable[[Path], Mapping[str, Write | Path]], described: Mapping[str, Any]
) -> Placed:
    """Put a run in its folder, or else in a subfolder. `files` gives them for a place."""
    with _explained(folder):
        try:
            if not described["complete"] and _holds_results(folder):
                raise BlockedError("The earlier results were left as they are.")
            _put_run(folder, files(folder), described)
        except (BlockedError, PermissionError) as blocked:
            wanted = folder / ("unplaced" if described["complete"] else "incomplete")
            return Placed(_put_aside(wanted, files, described), str(blocked))
    return Placed(folder)


def _holds_results(folder: Path) -> bool:
    return any(map(Ledger(folder).wrote, (MANIFEST, *_ANY)))


def _put_aside(
    wanted: Path, files: Callable[[Path], Mapping[str, Write | Path]], described: Mapping[str, Any]
) -> Path:
    """In the first folder that is new, or in which it replaces only an incomplete run."""
    for folder in _numbered(wanted):
        is_new = not os.path.lexists(folder)
        if is_new or manifest(folder).get("complete") is False:
            try:
                _put_run(folder, files(folder), described)
                break
            except BlockedError:
                if is_new:
                    raise
    return folder


def _put_run(folder: Path, files: Mapping[str, Write | Path], described: Mapping[str, Any]) -> None:
    text = json.dumps({**described, "files": list(files)}, indent=2, ensure_ascii=False)
    with locked(folder):
        staged, ledger = stage(folder, {**files, MANIFEST: as_text(text + "\n")}), Ledger(folder)
        _check_way(folder, ledger, staged)
        swap(folder, ledger, (retired := _retired(folder, ledger, files)) | staged)
        # An empty folder would be read as an empty table.
        for table in {Path(name).parent for name in retired.values() if "/" in name}:
            with suppress(OSError):
                os.removedirs(folder / table)


def _retired(folder: Path, ledger: Ledger, files: Collection[str]) -> dict[str, str]:
    """The earlier run's results that `files` do not replace, by their paths in `earlier/`."""
    listed = manifest(folder).get("files", ())
    stale = [each for each in _ANY if each in listed and each not in files]
    parts = [each for each in listed if PART.fullmatch(str(each)) and ".." not in each.split("/")]
    stale = list(filter(ledger.wrote, stale + [each for each in parts if each not in files]))
    # Surplus parts of a table that is replaced go with the rest of it.
    tables = {name.partition("/")[0] for name in files}
    surplus = {discarded(name): name for name in stale if name.partition("/")[0] in tables}
    stale = [name for name in stale if discarded(name) not in surplus]

    def has_room(place: Path) -> bool:
        usable = place.is_dir() and not place.is_symlink()
        free = all(ledger.may_replace(f"{place.name}/{name}") for name in stale)
        return (usable and free) or not os.path.lexists(place)

    earlier = next(filter(has_room, _numbered(folder / "earlier")))
    moved = {f"{earlier.name}/{name}": name for name in stale}
    # So do those of a table that is replaced there.
    for table in {name.partition("/")[0] for name in stale if "/" in name}:
        older = (each.relative_to(folder).as_posix() for each in (earlier / table).rglob("part-*"))
        surplus |= {
            discarded(name): name for name in older if name not in moved and ledger.wrote(name)
        }
    return surplus | moved


def _refuse_foreign(
    folder: Path, names: Iterable[str], kind: re.Pattern[bytes] | None = None
) -> None:
    with ExitStack() as stack:
        # Where no command has been, there is nothing to wait for, and a refusal leaves no trace.
        if (folder / HIDDEN).is_dir():
            stack.enter_context(locked(folder))
        try:
            _check_way(folder, Ledger(folder), names, kind)
        except BlockedError as blocked:
            raise InputError(f"{blocked} Move it, or choose another --out.") from None


def _check_way(
    folder: Path, ledger: Ledger, names: Iterable[str], kind: re.Pattern[bytes] | None = None
) -> None:
    for name in names:
        try:
            free = ledger.may_replace(name, kind)
        except PermissionError as error:
            raise held(folder / name) from error
        if not free:
            raise BlockedError(
                f"{folder / name} was not written by this command, or has been changed since."
            )


def _numbered(path: Path) -> Iterator[Path]:
    """`name`, `name-2`, `name-3`, ..."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        why = error.strerror or error
        raise PrequentError(f"Cannot write {path}: {why}. No earlier file was lost.") from error
