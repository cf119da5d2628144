import numpy as np
import pandas as pd
import pytest

import prequent

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.parametrize("model", ["arima", "ets", "theta"]),
]


def test_what_follows_a_gap_moves_no_forecast_made_inside_it(tried, waves, model):
    waves = waves[:111]
    waves[[*range(77, 82), *range(88, 92)]] = np.nan
    changed = np.r_[waves[:92], -waves[92:]]
    before, after = (
        tried(model, each, horizon=12, test=31, season=12).forecast for each in (waves, changed)
    )
    assert np.array_equal(before[:-7], after[:-7])
    assert not np.array_equal(before[-7], after[-7])


def test_a_season_keeps_its_phase_across_a_gap(tried, waves, model):
    waves[223:230] = np.nan
    assert tried(model, waves, season=12).mae < 0.8


def test_data_that_begins_later_gets_the_season_in_phase(tried, waves, model):
    outcome = tried(model, waves[:150], horizon=12, season=12)
    fitted = prequent.fit(outcome.run, outcome.frame, forecaster="it")
    newer = pd.DataFrame({"t": np.arange(101, 228), "y": waves[101:228]})
    np.testing.assert_allclose(fitted.forecast(newer)["forecast"], waves[228:], atol=2)


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-9)])
def test_extreme_scales_give_the_same_errors(tried, waves, model, shift, scale):
    centred = waves[:100] - 55
    plain = tried(model, centred, season=12).mae
    extreme = tried(model, shift + scale * centred, season=12).mae
    assert extreme / scale == pytest.approx(plain, rel=0.03)


@pytest.mark.parametrize("size", [3, 6, 100])
def test_a_constant_of_any_length_is_forecast_exactly(tried, model, size):
    outcome = tried(model, np.full(size, 7.0), test=1)
    assert outcome.forecast == 7
    assert "naive" not in outcome.notes
