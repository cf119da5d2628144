"""The command line as a host of the core: progress, notes and the cluster."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from prequent import (
    Epoch,
    Event,
    Finished,
    Host,
    InputError,
    Note,
    Progress,
    Registry,
    Started,
    Trial,
    hookimpl,
)
from prequent_cli.pace import Pace
from prequent_cli.terminal import one_line, plain

_CONNECT_SECONDS = 10
_LINE_SECONDS = 10
_WHOLE_RUN = "The run"


@dataclass
class _Row:
    task: TaskID
    said: float
    """When it began, or last had a line."""
    pace: Pace = field(default_factory=Pace)
    trial: str = ""
    epoch: str = ""

    def __str__(self) -> str:
        jobs = str(self.pace) if self.pace.total > 1 else ""
        return "; ".join(filter(None, (jobs, self.trial, self.epoch)))


class Display:
    """Prints each note once, and progress: as bars on a terminal, or else a line now and then."""

    def __init__(self, bars: Bars) -> None:
        self._bars = bars
        self._rows: dict[str, _Row] = {}
        self._said: set[Note] = set()

    @hookimpl
    def prequent_event(self, event: Event) -> None:
        console, name = self._bars.console, one_line(event.forecaster, sys.stderr)
        if isinstance(event, Note):
            if event not in self._said:
                self._said.add(event)
                text = plain(event.text, sys.stderr)
                console.print(f"{name}: {text}" if name else text, style="dim")
            return
        if isinstance(event, Started):
            # Each of several targets has forecasters of the same names.
            while self._rows:
                self._bars.remove_task(self._rows.popitem()[1].task)
        if not (name or isinstance(event, Progress)):
            return
        name, now = name or _WHOLE_RUN, self._bars.get_time()
        if name not in self._rows:
            self._rows[name] = _Row(self._bars.add_task(name, total=None, doing=""), now)
        row = self._rows[name]
        match event:
            case Progress(done=done, total=total):
                row.pace.update(done, total, now)
                row.trial = ""
                # One job has no progress to show, so its bar pulses until it is done.
                whole = total if total > 1 or done else None
                self._bars.update(row.task, completed=row.pace.done, total=whole)
            case Epoch(part=part, epoch=epoch, loss=loss):
                row.epoch = f"{one_line(part, sys.stderr)} epoch {epoch}, loss {loss:.4f}".strip()
            case Trial(number=number):
                row.trial = f"trial {number}"
            case Finished(seconds=seconds, error=error):
                self._bars.update(row.task, completed=1, total=1, doing="failed" if error else "")
                if not console.is_terminal:
                    console.print(f"{name}: {'failed' if error else 'done'} after {seconds:.1f} s")
                return
        self._bars.update(row.task, doing=str(row))
        busy = row.trial or row.epoch or 0 < row.pace.done < row.pace.total
        if busy and not console.is_terminal and now - row.said >= _LINE_SECONDS:
            row.said = now
            console.print(f"{name}: {row}")


@contextmanager
def hosting(workers: int | None = None, dask: str | None = None) -> Iterator[Host]:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    bars = Bars(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[doing]}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    registry, cancel = Registry(), threading.Event()
    registry.register(Display(bars))
    with ExitStack() as stack:
        executor = stack.enter_context(_connect(dask)) if dask else None
        stack.enter_context(bars)
        yield Host(registry=registry, cancel=cancel, workers=workers, executor=executor)


def _connect(address: str) -> Any:
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError(
            "--dask needs Prequent's `dask` extra. Install it from a checkout with: "
            "pip install '.[dask]'"
        ) from None
    # A table in memory, or the sample of a larger one, is sent once, and on purpose.
    dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
    client: Any = Client
    try:
        connected = client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        connected.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask cluster with a worker answers at {address} ({error}). Start one with "
            "`dask scheduler` and `dask worker ADDRESS`."
        ) from None
    return connected
