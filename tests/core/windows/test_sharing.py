from collections import Counter
from typing import ClassVar

import numpy as np
import pytest

import prequent
from prequent.work.cache import Cache
from synthetic import daily, registry_with, run_of, weekly_wave


def test_forecasters_trials_and_refits_decompose_most_windows_only_once():
    counts = Counter()

    class Halves(prequent.Decomposer):
        span: int = 20
        components: ClassVar = ("one", "other")

        def decompose(self, windows, keep):
            counts.update(window.tobytes() for window in windows if np.ptp(window))
            return np.stack([windows[:, -keep:] / 2] * 2, axis=2)

    plain = {"model": "ridge", "decomposer": "halves", "window": 7}
    tune = {"name": "grid", "folds": 2, "space": {"model.alpha": list(range(1, 21))}}
    forecasters = {"a": plain, "b": {**plain, "strategy": "direct"}, "c": {**plain, "tune": tune}}
    run = run_of(forecasters=forecasters, backtest={"refit": 300})
    prequent.backtest(run, daily(weekly_wave(3000)), registry=registry_with(halves=Halves))
    assert len(counts) > 2900
    # Only the block in which a fold ends is decomposed again, once for that fold.
    assert counts.total() < 1.5 * len(counts)


def test_recursive_and_direct_share_their_first_model():
    fits = []

    class Counted(prequent.Registry().load("model", "ridge")):
        def fit(self, examples, context):
            fits.append(examples.outputs)
            return super().fit(examples, context)

    forecasters = {name: {"model": "counted", "strategy": name} for name in ("recursive", "direct")}
    registry = registry_with(counted=Counted)
    result = prequent.backtest(
        run_of(forecasters=forecasters), daily(weekly_wave()), registry=registry
    )
    assert fits == [1, 1, 1]
    assert result.score("recursive", 1) == result.score("direct", 1)
    assert result.score("recursive", 3) != pytest.approx(result.score("direct", 3))


def test_a_full_cache_drops_what_was_used_longest_ago():
    cache, made = Cache(capacity=160), []
    for key in "abacab":
        cache.keep(key, lambda key=key: made.append(key) or np.zeros(10))
    assert made == ["a", "b", "c", "b"]
