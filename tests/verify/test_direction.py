import numpy as np
import pytest
from scipy.stats import norm

import prequent
from prequent_verify import judge, pesaran_timmermann
from synthetic import daily, panel, random_walk, registry_with, run_of, weekly_wave

TREE = {"model": {"name": "sklearn", "estimator": "DecisionTreeRegressor"}}


def test_the_p_value_is_that_of_the_formula_with_shares():
    actual = np.repeat([1.0, 1, 0, 0], [35, 20, 20, 25])
    forecast = np.repeat([1.0, 0, 1, 0], [35, 20, 20, 25])
    n, hits, y, x = 100, 0.6, 0.55, 0.55
    chance = y * x + (1 - y) * (1 - x)
    of_chance = ((2 * y - 1) ** 2 * x * (1 - x) + (2 * x - 1) ** 2 * y * (1 - y)) / n
    of_chance += 4 * y * x * (1 - y) * (1 - x) / n**2
    statistic = (hits - chance) / np.sqrt(chance * (1 - chance) / n - of_chance)
    assert pesaran_timmermann(actual, forecast) == pytest.approx(norm.sf(statistic))
    assert np.isnan(pesaran_timmermann(actual, np.ones(100)))


def direction(frame, forecaster="ridge", registry=None, **keys):
    run = run_of(forecaster, predict="direction", **keys)
    return judge(prequent.backtest(run, frame, registry=registry)).direction_tests


def test_a_cycle_shows_skill_at_each_step_and_a_walk_shows_none():
    skilled = direction(daily(weekly_wave(500)))
    assert skilled["step"].tolist() == [1, 2, 3]
    assert (skilled["p_value"] < 0.001).all()
    assert skilled["expected"].to_numpy() == pytest.approx(0.5, abs=0.03)
    assert (direction(daily(random_walk(500)), TREE)["p_value"] > 0.05).all()


class Drift(prequent.HistoryModel):
    def predict(self, state, histories):
        return np.array([[2 * each.values[-1] - each.values[0]] for each in histories])


def test_knowing_only_which_series_tend_to_rise_is_no_skill():
    trend = np.arange(200.0)
    frame = panel(up=daily(random_walk(200) + trend), down=daily(random_walk(200, 1) - trend))
    keys = {"data": {"series": "s"}, "horizon": 1}
    (row,) = direction(frame, "drift", registry_with(drift=Drift), **keys).itertuples()
    assert row.accuracy == pytest.approx(row.expected)
    assert row.accuracy > 0.7
    assert np.isnan(row.p_value)
