"""Decomposing anew at every origin.

    stl, robust   Peconic River, period 48, span 336, the last 48 steps kept; set-up included
    emd           CSI 300, span 256, 5 modes, 10 sifts, the last 25 kept; compilation cached

The peers' loops are timed on evenly spaced windows and scaled to all.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from measures import CSI_300, Measure, oxygen, timed
from prequent import Decomposer, Registry

STL = {"name": "stl", "period": 48, "span": 336}
EMD = {"name": "emd", "span": 256, "modes": 5, "sifts": 10}
CHUNK = 512


def stl_prequent(robust=False):
    return _ours(_decomposer(STL, robust=robust), _oxygen_windows(), keep=48)


def stl_statsmodels(robust=False):
    from statsmodels.tsa.seasonal import STL as Peer

    def peer(window):
        fit = Peer(window, period=48, robust=robust).fit()
        return np.column_stack([fit.trend, fit.seasonal, fit.resid])

    sample, theirs, seconds = _loop(peer, _oxygen_windows(), 50 if robust else 300)
    difference = np.abs(_decomposer(STL, robust=robust).decompose(sample, 336) - theirs).max()
    return Measure(seconds, f"differs by {difference:.0e}; scaled from {len(sample)} windows")


robust_prequent = partial(stl_prequent, robust=True)
robust_statsmodels = partial(stl_statsmodels, robust=True)


def emd_prequent():
    decomposer, windows = _decomposer(EMD), _index_windows()
    decomposer.decompose(windows[:1], 25)
    return _ours(decomposer, windows, keep=25)


def emd_pyemd():
    from PyEMD import EMD as Peer

    return _first_modes(lambda window: Peer(FIXE=10).emd(window, max_imf=5)[0])


def emd_emd():
    from emd.sift import sift

    options = {"stop_method": "fixed", "max_iters": 10, "energy_thresh": None}
    return _first_modes(
        lambda window: sift(window, max_imfs=5, energy_thresh=None, imf_opts=options)[:, 0]
    )


def _first_modes(peer):
    sample, theirs, seconds = _loop(peer, _index_windows(), 200)
    pairs = zip(
        _decomposer(EMD).decompose(sample, 256)[:, 32:-32, 0], theirs[:, 32:-32], strict=True
    )
    lowest = min(np.corrcoef(pair)[0, 1] for pair in pairs)
    agreement = f"first modes correlate {lowest:.3f} or more, 32 steps from the ends"
    return Measure(seconds, f"{agreement}; scaled from {len(sample)} windows")


def _ours(decomposer, windows, keep):
    """In chunks over threads, as the core calls a decomposer."""
    chunks = [windows[start : start + CHUNK] for start in range(0, len(windows), CHUNK)]
    with ThreadPoolExecutor(2) as pool:
        _, seconds = timed(lambda: list(pool.map(partial(decomposer.decompose, keep=keep), chunks)))
    return Measure(seconds, f"{len(windows):,} windows")


def _loop(peer, windows, count):
    sample = windows[np.linspace(0, len(windows) - 1, count).astype(int)]
    peer(sample[0])
    parts, seconds = timed(lambda: [peer(window) for window in sample])
    return sample, np.array(parts), seconds * len(windows) / count


def _decomposer(spec, **options):
    return Registry().build(Decomposer, spec | options)


def _oxygen_windows():
    return sliding_window_view(oxygen().to_numpy(), STL["span"])


def _index_windows():
    return sliding_window_view(pd.read_csv(CSI_300)["close"].to_numpy(), EMD["span"])
