"""Decomposing anew at every origin.

    stl           Peconic River, period 48, span 336, the last 48 steps kept; set-up included
    robust        The same, with robustness weights; compilation cached
    emd           CSI 300, span 256, 5 modes, 10 sifts, the last 25 kept; compilation cached
    eemd, ceemdan The same, with 100 trials. PyEMD is given our noise, and runs in one process
    vmd           The same windows, 5 modes, alpha 2000. vmdpy is given them in the units of their
                  standard deviation, so that both sides stop at the same tolerance

The peers' loops are timed on evenly spaced windows and scaled to all. Prequent runs on two threads
and a loop on one, so each side also gives its CPU time.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from measures import CSI_300, Measure, oxygen, timed
from prequent import Decomposer, Registry
from prequent_decomposers.noisy import white_noise

STL = {"name": "stl", "period": 48, "span": 336}
EMD = {"name": "emd", "span": 256, "modes": 5, "sifts": 10}
EEMD = EMD | {"name": "eemd", "trials": 100, "noise": 0.2}
CEEMDAN = EEMD | {"name": "ceemdan"}
VMD = {"name": "vmd", "span": 256, "modes": 5, "alpha": 2000}
CHUNK = 512


def stl_prequent():
    return _ours(_decomposer(STL), _oxygen_windows(), keep=48)


def robust_prequent():
    decomposer, windows = _decomposer(STL, robust=True), _oxygen_windows()
    decomposer.decompose(windows[:1], 48)
    return _ours(decomposer, windows, keep=48)


def stl_statsmodels(robust=False):
    from statsmodels.tsa.seasonal import STL as Peer

    def peer(window):
        fit = Peer(window, period=48, robust=robust).fit()
        return np.column_stack([fit.trend, fit.seasonal, fit.resid])

    sample, theirs, measure = _loop(peer, _oxygen_windows(), 50 if robust else 300)
    difference = np.abs(_decomposer(STL, robust=robust).decompose(sample, 336) - theirs).max()
    return measure(f"differs by {difference:.0e}")


robust_statsmodels = partial(stl_statsmodels, robust=True)


def emd_prequent(spec=EMD):
    decomposer, windows = _decomposer(spec), _index_windows()
    decomposer.decompose(windows[:1], 25)
    return _ours(decomposer, windows, keep=25)


eemd_prequent = partial(emd_prequent, EEMD)
ceemdan_prequent = partial(emd_prequent, CEEMDAN)
vmd_prequent = partial(emd_prequent, VMD)


def emd_pyemd():
    from PyEMD import EMD as Peer

    return _first_modes(lambda window: Peer(FIXE=10).emd(window, max_imf=5)[0])


def emd_emd():
    from emd.sift import sift

    options = {"stop_method": "fixed", "max_iters": 10, "energy_thresh": None}
    return _first_modes(
        lambda window: sift(window, max_imfs=5, energy_thresh=None, imf_opts=options)[:, 0]
    )


def eemd_pyemd():
    from PyEMD import EEMD as Peer

    def peer(window):
        width = EEMD["noise"] * window.std() / np.ptp(window)  # PyEMD's is a share of the range
        ensemble = Peer(EEMD["trials"], width, parallel=False, FIXE=10)
        noises = iter(white_noise(0, EEMD["trials"], len(window)))
        ensemble.generate_noise = lambda scale, size: scale * next(noises)
        return ensemble.eemd(window, max_imf=5)[0]

    return _first_modes(peer, EEMD, 8)


def ceemdan_pyemd():
    from PyEMD import CEEMDAN as Peer

    def peer(window):
        ensemble = Peer(CEEMDAN["trials"], CEEMDAN["noise"], parallel=False, FIXE=10)
        ensemble.generate_noise = lambda scale, size: white_noise(0, *size)
        return ensemble.ceemdan(window, max_imf=5)[0]

    return _first_modes(peer, CEEMDAN, 5)


def vmd_vmdpy():
    from vmdpy import VMD as Peer

    def peer(window):
        modes, _, centres = Peer(window / window.std(), VMD["alpha"], 0, 5, True, 1, 1e-7)
        return modes[np.argsort(-centres[-1])].T

    sample, theirs, measure = _loop(peer, _index_windows(), 200)
    ours = _decomposer(VMD).decompose(sample, 256)[:, :, :-1] / sample.std(axis=1)[:, None, None]
    apart = np.abs(ours - theirs).max(axis=(1, 2))
    return measure(f"a window differs by {np.median(apart):.0e} (median), {apart.max():.0e} (most)")


def _first_modes(peer, spec=EMD, count=200):
    sample, theirs, measure = _loop(peer, _index_windows(), count)
    pairs = zip(
        _decomposer(spec).decompose(sample, 256)[:, 32:-32, 0], theirs[:, 32:-32], strict=True
    )
    lowest = min(np.corrcoef(pair)[0, 1] for pair in pairs)
    return measure(f"first modes correlate {lowest:.3f} or more, 32 steps from the ends")


def _ours(decomposer, windows, keep):
    """In chunks over threads, as the core calls a decomposer."""
    chunks = [windows[start : start + CHUNK] for start in range(0, len(windows), CHUNK)]
    started = time.process_time()
    with ThreadPoolExecutor(2) as pool:
        _, seconds = timed(lambda: list(pool.map(partial(decomposer.decompose, keep=keep), chunks)))
    return Measure(seconds, f"{len(windows):,} windows; {time.process_time() - started:.4g} CPU s")


def _loop(peer, windows, count):
    """The sample, the peer's answers, and a maker of its measure from how they compare."""
    sample = windows[np.linspace(0, len(windows) - 1, count).astype(int)]
    peer(sample[0])
    started, scale = time.process_time(), len(windows) / count
    parts, seconds = timed(lambda: [peer(window) for window in sample])
    cost = f"scaled from {count} windows; {(time.process_time() - started) * scale:.4g} CPU s"
    return sample, np.array(parts), lambda detail: Measure(seconds * scale, f"{detail}; {cost}")


def _decomposer(spec, **options):
    return Registry().build(Decomposer, spec | options)


def _oxygen_windows():
    return sliding_window_view(oxygen().to_numpy(), STL["span"])


def _index_windows():
    return sliding_window_view(pd.read_csv(CSI_300)["close"].to_numpy(), EMD["span"])
