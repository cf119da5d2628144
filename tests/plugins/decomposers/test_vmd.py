import numpy as np
import pytest
from vmdpy import VMD

from prequent_decomposers.vmd import Vmd
from synthetic import random_walk, weekly_wave


def split(window, **options):
    return Vmd(**options).decompose(window[None], len(window))[0].T


@pytest.mark.lowest
@pytest.mark.parametrize(("modes", "alpha"), [(2, 100), (5, 2000), (8, 500)])
@pytest.mark.parametrize("window", [random_walk(256), weekly_wave(100)], ids=["walk", "wave"])
def test_the_modes_equal_vmdpys_fastest_first(window, modes, alpha):
    window = window / window.std()  # vmdpy's tolerance is in the units of the data
    expected, _, centres = VMD(window, alpha, tau=0, K=modes, DC=True, init=1, tol=1e-7)
    difference = split(window, modes=modes, alpha=alpha)[:-1] - expected[np.argsort(-centres[-1])]
    # vmdpy fills the highest frequency, where a mirrored window has nothing, from the next one.
    zigzag = np.resize([1, -1], len(window))
    difference -= np.outer(difference @ zigzag / len(window), zigzag)
    # It also returns the round before its last, and gives up a round sooner, on modes still moving.
    np.testing.assert_allclose(difference, 0, atol=1e-4 if len(centres) < 499 else 2e-3)


@pytest.mark.parametrize("length", [300, 301])
def test_tones_on_a_level_come_back_as_modes_and_the_trend(length):
    steps = np.arange(length)
    parts = [np.sin(2 * np.pi * steps / 4), 2 * np.sin(2 * np.pi * steps / 9), np.full(length, 50)]
    np.testing.assert_allclose(
        split(sum(parts), modes=3)[:3, 60:-60], np.array(parts)[:, 60:-60], atol=0.02
    )
