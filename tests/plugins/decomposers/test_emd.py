import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PyEMD import EMD
from scipy.interpolate import CubicSpline

from prequent import InputError, Task
from prequent_decomposers.emd import Emd


def split(window, **options):
    return Emd(**options).decompose(np.array([window], dtype=float), len(window))[0].T


def test_two_tones_come_back_as_the_first_two_modes():
    steps = np.arange(512)
    fast, slow = np.sin(2 * np.pi * steps / 11), 2 * np.sin(2 * np.pi * steps / 70)
    modes = split(fast + slow)
    np.testing.assert_allclose(modes[0, 64:-64], fast[64:-64], atol=0.1)
    assert np.corrcoef(modes[1, 64:-64], slow[64:-64])[0, 1] > 0.99


def test_one_sift_takes_off_the_mean_of_natural_splines_through_mirrored_extrema():
    window = np.array([-3, 1, 4, 0, 2, 2, 2, -1, 3, 1, 5.0])
    # The flat top counts at its middle. The first step is below the nearest minimum and the
    # last above the nearest maximum, so each is a knot of that envelope.
    upper = {-5: 2, -2: 4, 2: 4, 5: 2, 8: 3, 10: 5, 12: 3, 15: 2}
    lower = {-7: -1, -3: 0, 0: -3, 3: 0, 7: -1, 9: 1, 11: 1, 13: -1}
    envelopes = [
        CubicSpline(list(knots), list(knots.values()), bc_type="natural")(np.arange(11))
        for knots in (upper, lower)
    ]
    _, residue = split(window, modes=1, sifts=1)
    np.testing.assert_allclose(residue, np.mean(envelopes, axis=0), atol=1e-12)


def test_the_first_mode_of_index_closes_matches_pyemd_away_from_the_ends(data_dir):
    closes = pd.read_csv(data_dir / "csi300" / "csi300_2002_2022.csv")["close"].to_numpy()
    for window in sliding_window_view(closes, 256)[::250]:
        expected = EMD(FIXE=10).emd(window.copy(), max_imf=1)[0]
        assert np.corrcoef(split(window)[0, 32:-32], expected[32:-32])[0, 1] > 0.99


@pytest.mark.parametrize("window", [[3], [1, 2], [1, 2, 2, 3, 5], [0, 3, 4, 3, 0]], ids=str)
def test_a_window_with_under_two_extrema_is_all_residue(window):
    *modes, residue = split(window)
    assert np.shape(modes) == (5, len(window))
    assert not np.any(modes)
    np.testing.assert_array_equal(residue, window)


def test_a_window_that_turns_at_every_step_is_one_mode_about_its_mean():
    window = np.resize([1.0, 3.0], 33)
    parts = split(window)
    np.testing.assert_allclose(parts[[0, -1]], [window - 2, np.full(33, 2)], atol=1e-12)


def test_modes_past_the_number_asked_for_join_the_residue():
    window = np.random.default_rng(0).normal(size=256)
    few, many = split(window, modes=2), split(window, modes=12)
    np.testing.assert_array_equal(few[:2], many[:2])
    np.testing.assert_allclose(few[2], many[2:].sum(axis=0), atol=1e-12)
    assert many[2].any()


@pytest.mark.parametrize(("length", "span", "modes"), [(5000, 256, 5), (200, 66, 4), (12, 8, 1)])
def test_the_span_and_the_modes_shrink_with_the_data(length, span, modes):
    prepared = Emd().prepare(Task(horizon=1, length=length))
    assert (prepared.span, prepared.modes, len(prepared.components)) == (span, modes, modes + 1)


def test_data_shorter_than_the_least_span_is_refused():
    with pytest.raises(InputError, match=r"span of 8 .* 6 training steps. Give more data"):
        Emd().prepare(Task(horizon=1, length=6))


def test_keeping_more_steps_than_the_window_has_is_refused():
    with pytest.raises(ValueError, match="cannot keep 9 steps"):
        Emd().decompose(np.ones((1, 8)), 9)
