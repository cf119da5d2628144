"""Everything through every door: python benchmarks/sweep.py [--no-processes] [NAME or KIND ...]

Times each installed model, decomposer and reader, and each command, on a small input and on one 100
times larger, beside a peer or the bare library call. Times are CPU seconds. The doors:

    api      a frame to a fit and its forecast; for a reader, a file to its series on their clock
    loaded   `forecast` of a loaded forecaster
    cli      a whole process: `prequent fit`, for a reader `prequent forecast`, or the command
"""

import compileall
import gc
import importlib.util
import os
import sys
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}

import typer

import prequent
import sweep_doors
from prequent_cli.main import app
from sweep_inputs import FORMATS, SHAPES

GROWTH = 100
AIM = 0.5
"""Our time over the peer's."""
_QUICK = ("naive", "seasonal_naive", "croston", "tsb", "imapa", "theta", "ridge", "ensemble")
_QUICK += ("stl", "mstl", "wavelet", "arbin", "csv", "json", "parquet", "tsf", "usgs")
ROWS = dict.fromkeys(_QUICK, 2000)
"""Of the small input, where not 200."""


@dataclass(frozen=True)
class Timing:
    name: str
    shape: str
    door: str
    rows: int
    ours: float
    theirs: float | None

    @property
    def gap(self):
        return self.ours / self.theirs if self.theirs else 0

    def __str__(self):
        beside = f"{self.theirs:>10.3g}{self.gap:>9.3g}" if self.theirs else ""
        place = f"{self.name:<24}{self.door:<8}{self.shape:<6}{self.rows:>8,}"
        return f"{place}{self.ours:>10.3g}{beside}"


def subjects():
    """Each kind and name that is to be timed."""
    registry = prequent.Registry()
    found = [(k, name) for k in ("model", "decomposer", "reader") for name in registry.names(k)]
    if not importlib.util.find_spec("chronos"):
        found.remove(("model", "chronos"))
    return found + [("command", name) for name in typer.main.get_command(app).commands]


def lacking(found):
    """The readers with no file to read, and the commands with no arguments to run with."""
    known = {"reader": FORMATS, "command": sweep_doors.COMMANDS}
    return [name for kind, name in found if kind in known and name not in known[kind]]


def sweep(kind, name, processes):
    """Pairs of timings, small and large. Processes are started only for panels."""
    measure, small = getattr(sweep_doors, kind), ROWS.get(name, 200)
    sizes = (small, small * GROWTH)
    if kind == "command":
        sizes = sizes[:1] if name in sweep_doors.WITHOUT_DATA else (1000, 1000 * GROWTH)
    else:
        measure(name, "panel", small, False)  # Imports and compiles.
        gc.freeze()  # Or some call would pay for a search through all the peers' objects.
    for shape in ["panel"] if kind == "command" else SHAPES:
        found = [measure(name, shape, rows, processes and shape == "panel") for rows in sizes]
        for door in found[0]:
            yield [
                Timing(f"{kind} {name}", shape, door, rows, *doors[door])
                for rows, doors in zip(sizes, found, strict=True)
            ]


def report(pairs):
    for label, timings in (
        ("small", [pair[0] for pair in pairs]),
        ("large", [pair[1] for pair in pairs if pair[1:]]),
    ):
        gaps = sorted((each for each in timings if each.theirs), key=lambda each: -each.gap)
        missed = [each for each in gaps if each.gap > AIM]
        print(f"\nOn {label} inputs, {len(missed)} of {len(gaps)} take over half the peer's time:")
        print(*missed, sep="\n")
    growths = [(pair[-1].ours / pair[0].ours, pair[-1]) for pair in pairs]
    steep = [f"{large}  {growth:,.0f} times" for growth, large in growths if growth > GROWTH]
    print("\nTime that grows faster than the input:", *steep or ["none"], sep="\n")


def main(arguments):
    found, processes = subjects(), "--no-processes" not in arguments
    names = set(arguments) - {"--no-processes"}
    if unknown := names - {each for subject in found for each in subject}:
        sys.exit(f"{__doc__}\nThere is no {', '.join(sorted(unknown))}.")
    found = [each for each in found if not names or names & {*each}]
    if missing := lacking(found):
        sys.exit(f"Add {', '.join(missing)} to FORMATS or COMMANDS.")
    warnings.simplefilter("ignore")
    for folder in ("core", "plugins", "verify", "report", "cli"):  # As installing would.
        compileall.compile_dir(Path(__file__).parents[1] / folder, quiet=1)
    print("Columns: the door, the input's shape and rows, our time, the peer's, ours over theirs.")
    pairs, started = [], time.perf_counter()
    for kind, name in found:
        for pair in sweep(kind, name, processes) if processes or kind != "command" else ():
            print(*pair, sep="\n", flush=True)
            pairs.append(pair)
    report(pairs)
    print(f"\nThe sweep took {time.perf_counter() - started:.0f} s.")


if __name__ == "__main__":
    main(sys.argv[1:])
