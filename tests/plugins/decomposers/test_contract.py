"""What holds for every built-in decomposer."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from prequent import InputError, Task
from prequent_cli.catalogue import options
from prequent_decomposers.ceemdan import Ceemdan
from prequent_decomposers.eemd import Eemd
from prequent_decomposers.emd import Emd
from prequent_decomposers.mstl import Mstl
from prequent_decomposers.ssa import Ssa
from prequent_decomposers.stl import Stl
from prequent_decomposers.vmd import Vmd
from prequent_decomposers.wavelet import Wavelet

DECOMPOSERS = {
    "stl": Stl(period=6),
    "robust stl": Stl(period=6, robust=True),
    "mstl": Mstl(periods=(4, 6)),
    "robust mstl": Mstl(periods=(4, 6), robust=True, outer_iter=3),
    "emd": Emd(),
    "eemd": Eemd(trials=4),
    "ceemdan": Ceemdan(trials=4),
    "vmd": Vmd(),
    "ssa": Ssa(),
    "wavelet": Wavelet(),
    "mirrored wavelet": Wavelet(wavelet="db4", causal=False),
}


@pytest.fixture(params=DECOMPOSERS)
def decomposer(request):
    return DECOMPOSERS[request.param]


def walk(length):
    return np.random.default_rng(0).normal(size=length).cumsum()


@pytest.mark.parametrize("length", [12, 63, 64])
def test_a_ramp_and_noise_give_the_same_components_which_sum_to_the_input(decomposer, length):
    windows = np.array([np.arange(length), walk(length)])
    windows.flags.writeable = False
    parts = decomposer.decompose(windows, 5)
    assert parts.shape == (2, 5, len(decomposer.components))
    np.testing.assert_allclose(parts.sum(axis=2), windows[:, -5:], atol=1e-12)


def test_a_constant_is_one_component_and_the_others_are_zero(decomposer):
    parts = decomposer.decompose(np.full((1, 100), 7.0), 100)[0]
    for name, part in zip(decomposer.components, parts.T, strict=True):
        assert (part == (7 if name in ("trend", "residue") else 0)).all()


def test_a_high_level_moves_the_slowest_component_alone(decomposer):
    window = np.round(walk(90) * 1024)[None] / 1024  # so that adding 1e9 is exact
    change = decomposer.decompose(window + 1e9, 90) - decomposer.decompose(window, 90)
    for name, part in zip(decomposer.components, change[0].T, strict=True):
        if name in ("trend", "residue"):
            np.testing.assert_allclose(part, 1e9, rtol=0, atol=1e-6)
        else:
            assert not part.any()


def test_tiny_values_give_the_same_components_scaled(decomposer):
    window = walk(90)[None]
    tiny = decomposer.decompose(window * 1e-9, 90)
    np.testing.assert_allclose(tiny * 1e9, decomposer.decompose(window, 90), atol=1e-8)


@pytest.mark.parametrize("name", ["eemd", "ceemdan", "vmd", "ssa"])
@pytest.mark.parametrize("unit", [2.0**-700, 2.0**700])
def test_values_whose_squares_leave_the_floats_give_the_same_components_scaled(name, unit):
    window, split = walk(90)[None], DECOMPOSERS[name].decompose
    np.testing.assert_array_equal(split(window * unit, 90) / unit, split(window, 90))


def test_the_kept_steps_are_the_end_of_the_whole_decomposition(decomposer):
    window = walk(90)[None]
    whole = decomposer.decompose(window, 90)
    for keep in 1, 7, 80:
        np.testing.assert_allclose(decomposer.decompose(window, keep), whole[:, -keep:], atol=1e-9)


def test_a_row_gives_the_same_bits_in_any_batch_and_on_any_thread(decomposer):
    windows = sliding_window_view(walk(130), 61)
    with ThreadPoolExecutor(3) as pool:
        slices = np.split(windows, [1, 4, 55])
        pieces = list(pool.map(lambda rows: decomposer.decompose(rows, 9), slices))
    np.testing.assert_array_equal(np.concatenate(pieces), decomposer.decompose(windows, 9))


def test_no_windows_give_no_rows(decomposer):
    assert decomposer.decompose(np.empty((0, 40)), 3).shape == (0, 3, len(decomposer.components))


def test_a_prepared_decomposer_is_unchanged_by_preparing_again_or_by_saving(decomposer):
    task = Task(horizon=2, length=120, periods=(12,))
    prepared = decomposer.prepare(task)
    assert prepared.span == 40
    assert prepared.prepare(task) == prepared
    assert type(prepared).model_validate(prepared.model_dump(mode="json")) == prepared


def test_a_span_that_leaves_no_training_rows_is_refused_with_the_numbers(decomposer):
    with pytest.raises(InputError, match=r"span of 99 .* horizon of 2 .* 100 training") as caught:
        decomposer.model_copy(update={"span": 99}).prepare(Task(horizon=2, length=100))
    assert caught.value.key == ("span",)


def test_every_option_has_help(decomposer):
    assert all(option.help for option in options(type(decomposer)))


def test_plain_stl_and_mstl_run_without_importing_a_heavy_library():
    script = """
import sys, numpy
from prequent_decomposers import emd, mstl, stl
for each in stl.Stl(period=4), mstl.Mstl(periods=(3, 4)):
    each.decompose(numpy.ones((1, 20)), 2)
print(*{"numba", "scipy", "statsmodels"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout.split() == []
