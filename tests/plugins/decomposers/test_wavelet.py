import numpy as np
import pytest
import pywt
from pydantic import ValidationError

from prequent import InputError, Task
from prequent_decomposers.wavelet import Wavelet
from synthetic import random_walk

WALK = random_walk(256)
NAMES = pytest.mark.parametrize("name", ["haar", "db4", "sym5", "coif1"])


def split(window, **options):
    return Wavelet(**options).decompose(np.array([window], dtype=float), len(window))[0].T


def test_haar_halves_the_difference_of_successive_means():
    parts = split([1, 3, 7, 5, 13], levels=2)[:, -1]
    np.testing.assert_allclose(parts, [(13 - 5) / 2, (9 - 5) / 2, (3 + 7 + 5 + 13) / 4])


@pytest.mark.lowest
@NAMES
def test_the_causal_smooths_are_pywavelets_stationary_approximations_moved_back(name):
    # PyWavelets centres its filters, and holds them the other way round.
    levels = pywt.swt(WALK[::-1], pywt.Wavelet(name), level=4)[::-1]
    parts = split(WALK, wavelet=name, levels=4)
    taps = pywt.Wavelet(name).dec_len
    for level, (approximation, _) in enumerate(levels, start=1):
        expected = np.roll(approximation[::-1], (taps // 2 - 1) * (2**level - 1)) / 2 ** (level / 2)
        np.testing.assert_allclose(parts[level:].sum(axis=0)[-100:], expected[-100:], atol=1e-8)


@NAMES
def test_with_mirrored_ends_it_is_pywavelets_multiresolution_analysis(name):
    expected = pywt.mra(np.concatenate([WALK, WALK[::-1]]), name, level=5, transform="swt")
    parts = split(WALK, wavelet=name, levels=5, causal=False)
    np.testing.assert_allclose(parts, np.array(expected)[::-1, :256], atol=1e-7)


@NAMES
def test_later_steps_never_revise_the_causal_components(name):
    early, late = split(WALK[:200], wavelet=name), split(WALK, wavelet=name)
    np.testing.assert_allclose(early[:, 128:], late[:, 128:200], atol=1e-10)


@pytest.mark.parametrize("causal", [True, False])
def test_the_oldest_steps_do_not_wrap_around_into_the_newest(causal):
    changed = np.concatenate([WALK[:50] + 1000, WALK[50:]])
    parts = [split(each, wavelet="db4", causal=causal)[:, -50:] for each in (WALK, changed)]
    np.testing.assert_array_equal(*parts)


@pytest.mark.parametrize(
    ("options", "length", "span", "levels"),
    [
        ({}, 5000, 256, 5),
        ({}, 90, 30, 3),
        ({"wavelet": "db4"}, 5000, 256, 4),
        ({"wavelet": "db4", "levels": 6}, 5000, 884, 6),
    ],
)
def test_the_span_and_the_levels_fit_each_other(options, length, span, levels):
    prepared = Wavelet(**options).prepare(Task(horizon=1, length=length))
    assert (prepared.span, prepared.levels) == (span, levels)


def test_a_span_shorter_than_the_filter_is_refused():
    with pytest.raises(InputError, match=r"level 6 of haar. Raise span to at least 64"):
        Wavelet(span=40, levels=6).prepare(Task(horizon=1, length=5000))


@pytest.mark.parametrize("name", ["db0", "morl", "bior2.2", ""])
def test_a_name_that_is_no_orthogonal_wavelet_is_refused_with_those_that_are(name):
    with pytest.raises(ValidationError, match="use haar, db1 to db38"):
        Wavelet(wavelet=name)
