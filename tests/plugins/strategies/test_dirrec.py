import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import prequent
from synthetic import daily, live, panel, registry_with, run_of, weekly_wave

RAW = {"anchor": "none", "scale": False, "window": 4}


def nearest(inputs, targets, row):
    """Unlike a linear model's, this forecast changes when the earlier steps join the inputs."""
    return targets[np.argsort(((inputs - row) ** 2).sum(axis=1))[:5]].mean(axis=0)


class Neighbours(prequent.WindowModel):
    def fit(self, examples, context):
        windows, targets = examples.gather()
        return {"inputs": self.inputs(windows), "targets": targets}

    def predict(self, state, windows):
        return np.array([nearest(**state, row=row) for row in self.inputs(windows)])

    def inputs(self, windows):
        return np.hstack([windows.sequence[:, :, 0], windows.static])


def recording(seen):
    class Recorder(Neighbours):
        def fit(self, examples, context):
            seen.append(examples.gather())
            return super().fit(examples, context)

    return registry_with(neighbours=Recorder)


REGISTRY = registry_with(neighbours=Neighbours)


def dirrec(**keys):
    return {"model": "neighbours", "strategy": "dirrec", **keys}


@pytest.mark.parametrize("gap", [0, 2])
def test_it_equals_a_plain_loop_that_trains_on_readings_and_predicts_from_forecasts(gap):
    values, expected = weekly_wave(), []
    for step in range(gap + 1, gap + 5):
        rows = sliding_window_view(values, 4 + step)
        inputs = np.hstack([rows[:, :4], rows[:, 4 + gap : -1]])
        expected.append(nearest(inputs, rows[:, -1], np.append(values[-4:], expected)))
    # `direct` runs first, so that a model wrongly shared with it would show.
    forecasters = {"direct": dirrec(**RAW, strategy="direct"), "f": dirrec(**RAW)}
    run = run_of(forecasters=forecasters, horizon=4, gap=gap, backtest={"test": 4 + gap})
    frame = daily(np.append(values, [20] * (4 + gap)))
    found = prequent.backtest(run, frame, registry=REGISTRY).forecasts.set_index("forecaster")
    assert found.loc["f", "forecast"].tolist() == pytest.approx(expected)
    assert found.loc["direct", "forecast"].tolist() != pytest.approx(expected)


def test_a_missing_earlier_step_costs_no_row_and_is_not_filled_from_the_target():
    values, seen = np.arange(40.0), []
    values[20] = np.nan
    prequent.fit(run_of(dirrec(**RAW), horizon=2), daily(values), registry=recording(seen))
    windows, targets = next(each for each in seen if each[0].static.shape[1])
    assert windows.names[2] == ["earlier steps"]
    assert windows.static[targets[:, 0] == 21].tolist() == [[19]]
    assert windows.static[targets[:, 0] == 22].tolist() == [[21]]


@pytest.mark.parametrize("anchor", ["last", "season", "none"])
def test_series_of_any_size_give_their_earlier_steps_in_one_scale(anchor):
    frame = panel(a=daily(weekly_wave()), b=daily(1000 * weekly_wave() + 5))
    forecaster = dirrec(model="ridge", anchor=anchor)
    small, large = live(frame, forecaster, data={"series": "s"}).reshape(2, -1)
    assert large == pytest.approx(1000 * small + 5)


def test_once_saved_it_forecasts_as_in_the_backtest(tmp_path):
    forecaster = dirrec(decomposer="stl", components="separate", anchor="season")
    forecaster["features"] = [{"name": "lags", "steps": [9], "column": "x"}]
    frame = daily(weekly_wave(), x=weekly_wave(seed=1))
    run = run_of(forecaster, gap=2, data={"past": ["x"]}, backtest={"test": 20})
    scored = prequent.backtest(run, frame, registry=REGISTRY).forecasts.query("forecaster == 'f'")
    prequent.fit(run, frame[:180], registry=REGISTRY).save(tmp_path / "m")
    loaded = prequent.load(tmp_path / "m", registry=REGISTRY).forecast(frame[:190])
    expected = scored.loc[scored["origin"] == frame["t"][189], "forecast"]
    assert loaded["forecast"].tolist() == pytest.approx(expected.tolist())


def test_a_classifier_forecasts_values_and_direction_is_read_from_them():
    frame, forecaster = daily(weekly_wave()), dirrec(model="svm")
    rises = live(frame, forecaster, horizon=6) > frame["y"].iloc[-1]
    assert 0 < rises.sum() < 6
    assert live(frame, forecaster, horizon=6, predict="direction").tolist() == rises.tolist()


def test_a_models_own_quantiles_are_refused_naming_the_way_out():
    forecaster = dirrec(model="xgboost", interval="model")
    with pytest.raises(prequent.InputError, match=r"fed back.*`conformal`"):
        live(daily(weekly_wave()), forecaster, levels=[80])
