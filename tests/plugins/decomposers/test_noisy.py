"""EEMD and CEEMDAN. PyEMD is given the same noise, so that the modes can be compared."""

import numpy as np
import pytest
from pydantic import ValidationError
from PyEMD import CEEMDAN, EEMD

from prequent_decomposers.ceemdan import Ceemdan
from prequent_decomposers.eemd import Eemd
from prequent_decomposers.emd import Emd
from prequent_decomposers.noisy import white_noise
from synthetic import random_walk

TRIALS = 6
WALK = random_walk(256)


def split(decomposer, window):
    return decomposer.decompose(np.array([window], dtype=float), len(window))[0].T


class OurSifting:
    """Stands in for PyEMD's EMD, whose ends and splines differ from ours."""

    def emd(self, signal, times=None, max_imf=-1):
        return split(Emd(modes=max_imf if max_imf > 0 else 8), signal)


def peer_eemd(window, modes, **options):
    width = 0.2 * window.std() / np.ptp(window)  # PyEMD's is a share of the range
    peer = EEMD(TRIALS, width, parallel=False, **options)
    noises = iter(white_noise(0, TRIALS, len(window)))
    peer.generate_noise = lambda scale, size: scale * next(noises)
    return peer.eemd(window, max_imf=modes)


def peer_ceemdan(window, modes, **options):
    peer = CEEMDAN(TRIALS, 0.2, parallel=False, **options)
    peer.generate_noise = lambda scale, size: white_noise(0, *size)
    return peer.ceemdan(window, max_imf=modes)


PEERS = pytest.mark.parametrize(("kind", "peer"), [(Eemd, peer_eemd), (Ceemdan, peer_ceemdan)])
KINDS = pytest.mark.parametrize("kind", [Eemd, Ceemdan])


@PEERS
def test_around_the_same_sifting_every_component_equals_pyemds(kind, peer):
    expected = peer(WALK, 4, ext_EMD=OurSifting())
    np.testing.assert_allclose(split(kind(trials=TRIALS, modes=4), WALK), expected, atol=1e-8)


@PEERS
def test_with_pyemds_own_sifting_the_fast_modes_match_away_from_the_ends(kind, peer):
    steps = np.arange(512)
    window = np.sin(steps / 2) + 2 * np.sin(steps / 9) + random_walk(512) / 5
    ours, theirs = split(kind(trials=TRIALS), window), peer(window, 3, FIXE=10)
    for mode in range(3):
        assert np.corrcoef(ours[mode, 96:-96], theirs[mode, 96:-96])[0, 1] > 0.99


@KINDS
def test_bursts_on_a_slow_wave_do_not_tear_it_across_modes_as_they_do_in_emd(kind):
    steps = np.arange(512)
    slow = np.sin(2 * np.pi * steps / 64)
    window = slow + 0.2 * np.sin(2 * np.pi * steps / 5) * (steps % 128 < 24)

    def in_the_first_mode(decomposer):
        return split(decomposer, window)[0] @ slow / (slow @ slow)

    assert in_the_first_mode(Emd()) > 0.3
    assert abs(in_the_first_mode(kind())) < 0.02


@KINDS
def test_the_seed_alone_decides_the_noise(kind):
    first = split(kind(trials=2, seed=1), WALK)
    np.testing.assert_array_equal(split(kind(trials=2, seed=1), WALK), first)
    assert np.abs(split(kind(trials=2, seed=2), WALK) - first).max() > 0.1


def test_the_noise_of_a_seed_never_changes():
    expected = [[1.764052345967664, 0.4001572083672233], [-1.764052345967664, -0.4001572083672233]]
    np.testing.assert_allclose(white_noise(0, 2, 2), expected, rtol=1e-14)


def test_ceemdan_leaves_a_window_that_does_not_turn_in_the_residue():
    *modes, residue = split(Ceemdan(), np.arange(64.0) ** 2)
    assert not np.any(modes)
    np.testing.assert_allclose(residue, np.arange(64.0) ** 2, atol=1e-9)


@KINDS
def test_an_odd_number_of_trials_is_refused(kind):
    with pytest.raises(ValidationError, match="multiple of 2"):
        kind(trials=25)
