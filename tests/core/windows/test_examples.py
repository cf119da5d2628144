import numpy as np
import pytest

import prequent
from prequent.windows import inputs, stacks
from synthetic import daily, panel, registry_with, run_of


def fitted_on(frame, read):
    seen = []

    class Watcher(prequent.WindowModel):
        def fit(self, examples, context):
            seen.append(read(examples))

        def predict(self, state, windows):
            return np.zeros((len(windows), 2))

    run = run_of({"model": "watcher", "window": 5}, 2, data={"series": "s"})
    prequent.fit(run, frame, registry=registry_with(watcher=Watcher))
    return seen[0]


@pytest.fixture
def walks():
    random = np.random.default_rng(0)
    lengths = {"a": 40, "b": 25, "c": 40, "d": 40, "e": 25}
    return {name: random.normal(0, ord(name), size).cumsum() for name, size in lengths.items()}


@pytest.mark.parametrize("numbers", [100, 2**20])
def test_chunks_gather_and_matrix_hold_the_same_rows_in_one_order(walks, monkeypatch, numbers):
    monkeypatch.setattr(inputs, "_NUMBERS_AT_ONCE", numbers)
    chunks, (windows, targets), (matrix, same) = fitted_on(
        panel(**{name: daily(values) for name, values in walks.items()}),
        lambda examples: (list(examples.chunks()), examples.gather(), examples.matrix()),
    )
    assert (len(chunks) > 2) == (numbers == 100)
    assert np.array_equal(windows.flat, np.vstack([each.flat for each, _ in chunks]))
    assert np.array_equal(targets, np.vstack([each for _, each in chunks]))
    assert np.array_equal(matrix, windows.flat.astype(np.float32))
    assert np.array_equal(same, targets)


def test_series_of_several_lengths_are_each_measured_in_their_own_mean_change(walks, monkeypatch):
    monkeypatch.setattr(stacks, "_ROWS_AT_ONCE", 80)
    frame = panel(**{name: daily(values) for name, values in walks.items()})
    found = fitted_on(frame, lambda examples: examples.gather()[1][:, 0])
    expected = np.concatenate(
        [np.diff(each)[4:-1] / np.abs(np.diff(each)).mean() for each in walks.values()]
    )
    assert found == pytest.approx((expected - expected.mean()) / expected.std())
