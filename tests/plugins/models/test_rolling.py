import io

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


def table(series):
    return pd.concat(
        pd.DataFrame({"s": name, "t": np.arange(len(values)), "y": values})
        for name, values in series.items()
    )


def run_of(model, forecaster=None, **keys):
    return prequent.Run(
        data={"time": "t", "target": "y", "series": "s", "independent": True},
        forecasters={"it": {"model": model, **(forecaster or {})}},
        **{"horizon": 6, "season": 12, "levels": [], **keys},
    )


def test_series_fitted_together_and_saved_forecast_as_each_does_alone(waves, model, tmp_path):
    gappy = np.where(np.arange(240) % 11 == 5, np.nan, waves)
    series = {"a": waves[:20], "b": gappy, "c": 60 - waves[3:70], "d": np.full(30, 2.0)}
    alone = [
        prequent.fit(run_of(model), table({name: values})).forecast()["forecast"]
        for name, values in series.items()
    ]
    prequent.fit(run_of(model), table(series)).save(tmp_path / "model")
    del series["a"]
    together = prequent.load(tmp_path / "model").forecast(table(series))
    np.testing.assert_array_equal(together["forecast"], pd.concat(alone[1:]))


def test_a_series_too_short_for_the_options_alone_gets_the_naive_forecast(waves, model):
    frame, events = table({"long": waves, "short": waves[:20]}), []
    fitted = prequent.fit(run_of({"name": model, "period": 12}), frame)
    forecast = fitted.forecast(on_event=events.append)
    assert forecast["fallback"].tolist() == [False] * 6 + [True] * 6
    assert "training has 20 steps" in str(events)


def test_after_a_gap_come_the_later_steps_of_the_whole_path(waves, model):
    whole, later = (
        prequent.fit(run_of(model, **keys), table({"a": waves})).forecast()["forecast"]
        for keys in ({"horizon": 9}, {"horizon": 4, "gap": 5})
    )
    np.testing.assert_array_equal(later, whole[5:])


def test_under_train_the_season_is_that_of_the_latest_steps(waves, model):
    frame = table({"a": np.r_[waves[6:126], waves[120:234]]})
    forecast = prequent.fit(run_of(model, {"train": 60}), frame).forecast()
    recent = prequent.fit(run_of(model), frame[-60:]).forecast()
    np.testing.assert_array_equal(forecast["forecast"], recent["forecast"])


@pytest.mark.parametrize("damage", [lambda array: array[:1], np.negative])
def test_damaged_coefficients_are_refused_before_a_kernel_reads_them(waves, model, damage):
    class Damaged(prequent.Registry().load("model", model)):
        def dump(self, state):
            key = "orders" if model == "arima" else "smoothers"
            return state | {key: damage(state[key])}

    registry = prequent.Registry()
    registry.add("damaged", Damaged)
    fitted = prequent.fit(run_of("damaged"), table({"a": waves, "b": waves}), registry=registry)
    with pytest.raises(prequent.InputError, match="damaged\\."):
        prequent.load(io.BytesIO(fitted.to_bytes()), registry=registry)
