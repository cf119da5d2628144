"""In a whole run, no decomposer finds what a random walk does not hold."""

import pytest

import prequent
from prequent_verify import audit
from synthetic import daily, random_walk, run_of, weekly_wave

DECOMPOSERS = {
    "eemd": {"name": "eemd", "span": 64, "trials": 4},
    "ceemdan": {"name": "ceemdan", "span": 64, "trials": 4},
    "vmd": {"name": "vmd", "span": 64},
    "ssa": {"name": "ssa", "span": 64},
    "wavelet": {"name": "wavelet", "span": 64},
    "mirrored": {"name": "wavelet", "span": 64, "causal": False},
}


def ridges(name):
    return {
        f"{name}-{each}": {"model": "ridge", "decomposer": DECOMPOSERS[name], "components": each}
        for each in ("inputs", "separate")
    }


@pytest.mark.parametrize("name", DECOMPOSERS)
def test_a_random_walk_shows_skill_only_with_lookahead(name):
    honest = ridges(name)
    peeking = honest[f"{name}-inputs"] | {"lookahead": ["decomposition"]}
    run = run_of(horizon=1, forecasters=honest | {"peeking": peeking}, backtest={"test": 600})
    result = prequent.backtest(run, daily(random_walk(2000)))
    skill = {each: 1 - result.score(each) / result.score("naive") for each in run.forecasters}
    assert max(skill[each] for each in honest) < 0.01
    # Causal filters have nothing to leak.
    assert skill["peeking"] < 0.01 if name == "wavelet" else skill["peeking"] > 0.15


def test_the_audit_passes_each():
    forecasters = {key: keys for name in DECOMPOSERS for key, keys in ridges(name).items()}
    values = weekly_wave(160)
    values[[40, 140, 141]] = float("nan")
    found = audit(run_of(forecasters=forecasters), daily(values), cuts=1)
    assert set(forecasters) <= set(found.checks["forecaster"])
    assert found.checks["passed"].all()
