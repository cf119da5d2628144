"""The folder in which a command keeps its finished jobs, until its results are in place."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from prequent import Event, Host, InputError, Started
from prequent_cli.outputs import check_place
from prequent_cli.ownership import HIDDEN, MANIFEST
from prequent_cli.swapping import SWAP_LOCK
from prequent_cli.terminal import say_aside


class Work:
    """One command's use of that folder, in which an earlier one may have left jobs."""

    def __init__(self, folder: Path, resume: bool) -> None:
        self._folder, self._resume = folder, resume
        self._earlier = self._files()
        self.begun = False
        """Whether the input has passed its checks."""

    def hosted(self, host: Host) -> Host:
        return host | Host(folder=self._folder, resume=self._resume, on_event=self._hear)

    def _hear(self, event: Event) -> None:
        if self.begun or not isinstance(event, Started):
            return
        self.begun = True
        if self._resume and not self._earlier:
            say_aside("There are no finished jobs to resume from, so this starts afresh.")
        elif self._earlier and not self._resume:
            say_aside(
                f"An unfinished run left its jobs in {self._folder}. This one starts afresh: "
                "add --resume to reuse them, or delete that folder."
            )

    def end(self) -> None:
        """The results are in place. Only a run that resumed has the say over an earlier one's."""
        self.discard_own()
        if self._resume or not (self._folder / "jobs").exists():
            shutil.rmtree(self._folder, ignore_errors=True)

    def discard_own(self) -> None:
        for path, written in self._files().items():
            if self._earlier.get(path) != written:
                with suppress(OSError):
                    path.unlink()
        _remove_empty([*sorted(self._folder.rglob("*"), reverse=True), self._folder])

    def offer(self) -> None:
        if self._files():
            say_aside("The finished jobs are kept. To reuse them, run this again with --resume.")

    def _files(self) -> dict[Path, tuple[int, int]]:
        found = {}
        for path in self._folder.rglob("*"):
            # A fit that was left behind may still be writing.
            with suppress(OSError):
                if path.is_file():
                    found[path] = (about := path.stat()).st_ino, about.st_mtime_ns
        return found


@contextmanager
def working(out: Path, resume: bool, model: bool = False) -> Iterator[Work]:
    """Keep other runs away from `--out`, a folder or a `model` file. A refusal leaves no trace."""
    hidden, name = (out.parent / HIDDEN, f"fit-{out.name}") if model else (out / HIDDEN, "run")
    check_place(out if model else out / MANIFEST)
    new = [each for each in (hidden, *hidden.parents) if not each.exists()]
    hidden.mkdir(parents=True, exist_ok=True)
    lock = FileLock(hidden / f"{name}.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another run is using {out}. Wait for it to end, or choose another --out."
        ) from None
    work, unwanted = Work(hidden / name, resume), [Path(lock.lock_file)] * model
    try:
        yield work
    except (Exception, KeyboardInterrupt) as error:
        if work.begun or isinstance(error, KeyboardInterrupt):
            work.offer()
        else:
            work.discard_own()
            unwanted += [Path(lock.lock_file), hidden / SWAP_LOCK] * bool(new)
        raise
    finally:
        for each in unwanted:
            with suppress(OSError):
                each.unlink()
        lock.release()
        _remove_empty(new)


def _remove_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
