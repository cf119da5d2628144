import numpy as np
import pytest

import prequent
from synthetic import daily, panel, run_of


@pytest.mark.parametrize("value", ["mean", "median"])
def test_a_constant_comes_from_its_own_series_up_to_each_origin(value):
    random = np.random.default_rng(0)
    series = {"a": 1e12 * random.random(40), "b": random.random(40)}
    series["b"][[5, 33]] = np.nan
    run = run_of({"model": {"name": "naive", "value": value}}, 1, data={"series": "s"})
    result = prequent.backtest(run, panel(**{name: daily(each) for name, each in series.items()}))
    expected = [
        getattr(np, f"nan{value}")(series[name][: row % 40 + 1])
        for name, row in zip(result.origins["series"], result.origins["row"], strict=True)
    ]
    assert result.outcomes["f"].forecast[:, 0] == pytest.approx(expected, rel=1e-12)
