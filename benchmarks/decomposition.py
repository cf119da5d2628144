"""Causal decomposition at every origin, beside a loop over a peer with the same settings.

    python benchmarks/decomposition.py [stl|robust|emd]

The data comes from the folder in PREQUENT_DATA. The `emd` job needs EMD-signal and emd installed.
"""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from prequent import Decomposer, Floats
from prequent_decomposers.emd import Emd
from prequent_decomposers.stl import Stl

DATA = Path(os.environ.get("PREQUENT_DATA", "../shared/data"))
THREADS = 2
CHUNK = 512


class Seconds(NamedTuple):
    wall: float
    cpu: float


def timed(work: Callable[[], list[Floats]], scale: float = 1) -> tuple[list[Floats], Seconds]:
    wall, cpu = time.perf_counter(), time.process_time()
    parts = work()
    return parts, Seconds(scale * (time.perf_counter() - wall), scale * (time.process_time() - cpu))


def run_ours(decomposer: Decomposer, windows: Floats, keep: int) -> Seconds:
    chunks = [windows[start : start + CHUNK] for start in range(0, len(windows), CHUNK)]
    with ThreadPoolExecutor(THREADS) as pool:
        _, ours = timed(lambda: list(pool.map(partial(decomposer.decompose, keep=keep), chunks)))
    print(f"  prequent: {ours.wall:.3f} s on {THREADS} threads, {ours.cpu:.3f} s of CPU")
    return ours


def run_peer(
    name: str, peer: Callable[[Floats], Floats], windows: Floats, ours: Seconds, count: int
) -> tuple[Floats, Floats]:
    """Time the peer on `count` evenly spaced windows. Returns those and the peer's results."""
    sample = windows[np.linspace(0, len(windows) - 1, count).astype(int)]
    peer(sample[0])  # its first call is not counted
    parts, theirs = timed(lambda: [peer(window) for window in sample], len(windows) / count)
    print(
        f"  {name}: {theirs.wall:,.1f} s, scaled from {count} windows: "
        f"{theirs.wall / ours.wall:,.0f} times ours ({theirs.cpu / ours.cpu:,.0f} by CPU time)"
    )
    return sample, np.array(parts)


def stl(robust: bool = False) -> None:
    from statsmodels.tsa.seasonal import STL

    def peer(window: Floats) -> Floats:
        fit = STL(window, period=48, robust=robust).fit()
        return np.column_stack([fit.trend, fit.seasonal, fit.resid])

    table = pd.read_csv(DATA / "oxygen/peconic_river_2019_2020_30min.csv", parse_dates=[0])
    oxygen = table.set_index("datetime_utc")["do_mgl"].asfreq("30min").ffill()
    windows = sliding_window_view(oxygen.to_numpy(np.float64), 336)
    decomposer = Stl(period=48, span=336, robust=robust)
    name = "Robust STL" if robust else "STL"
    print(f"{name}, set-up included: Peconic, period 48, {len(windows):,} windows of 336, 48 kept")
    ours = run_ours(decomposer, windows, 48)
    sample, theirs = run_peer("statsmodels", peer, windows, ours, 40 if robust else 200)
    difference = np.abs(decomposer.decompose(sample, 48) - theirs[:, -48:]).max()
    print(f"    largest difference {difference:.1e}")


def robust_stl() -> None:
    stl(robust=True)


def emd() -> None:
    from emd.sift import sift  # type: ignore[import-not-found]
    from PyEMD import EMD  # type: ignore[import-untyped]

    def with_pyemd(window: Floats) -> Floats:
        return np.asarray(EMD(FIXE=10).emd(window, max_imf=5)[0])

    def with_emd(window: Floats) -> Floats:
        options = {"stop_method": "fixed", "max_iters": 10, "energy_thresh": None}
        return np.asarray(sift(window, max_imfs=5, energy_thresh=None, imf_opts=options)[:, 0])

    closes = pd.read_csv(DATA / "csi300/csi300_2002_2022.csv")["close"]
    windows = sliding_window_view(closes.to_numpy(np.float64), 256)
    decomposer = Emd(span=256, modes=5, sifts=10)
    print(f"EMD, compiled: CSI 300, 5 modes, 10 sifts, {len(windows):,} windows of 256, 25 kept")
    decomposer.decompose(windows[:1], 25)
    ours = run_ours(decomposer, windows, 25)
    for name, peer in ("PyEMD", with_pyemd), ("emd", with_emd):
        sample, theirs = run_peer(name, peer, windows, ours, 100)
        mine = decomposer.decompose(sample, 256)
        pairs = zip(mine[:, 32:-32, 0], theirs[:, 32:-32], strict=True)
        correlations = [np.corrcoef(pair)[0, 1] for pair in pairs]
        print(
            "    first mode's correlation, 32 steps off each end: "
            f"median {np.median(correlations):.4f}, lowest {min(correlations):.4f}"
        )


JOBS: dict[str, Callable[[], None]] = {"stl": stl, "robust": robust_stl, "emd": emd}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(JOBS):
        sys.exit(__doc__)
    for job in sys.argv[1:] or JOBS:
        JOBS[job]()
