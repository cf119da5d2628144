"""Models that give their own quantiles, or their own chance of a rise."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

import prequent
from prequent_models.arima import Arima
from prequent_models.ets import Ets
from synthetic import daily, registry_with, run_of

pytestmark = pytest.mark.filterwarnings("error")

TREES = {"name": "xgboost", "n_estimators": 20}
NETWORK = {"name": "mlp", "hidden": 16}


def own(model, values, horizon=2, test=400, forecaster=None, **keys):
    """The forecasts of a backtest under `interval: model`, with an 80% band."""
    forecaster = {"model": model, "interval": "model", **(forecaster or {})}
    run = run_of(forecaster, horizon, backtest={"test": test}, **{"levels": [80], **keys})
    return prequent.backtest(run, daily(values)).forecasts.query("forecaster == 'f'")


def covered(table):
    return table["actual"].between(table["lo_80"], table["hi_80"]).mean()


@pytest.mark.lowest
@pytest.mark.parametrize(
    ("order", "seasonal"), [((1, 0, 1), (0, 0, 0)), ((0, 1, 0), (0, 0, 0)), ((1, 1, 0), (0, 1, 1))]
)
def test_arimas_band_is_that_of_statsmodels_also_after_a_gap(order, seasonal):
    values = lfilter([1, 0.4], [1, -0.6], np.random.default_rng(0).normal(0, 3, 400))
    values[[50, 392, 393]] = np.nan
    model = {"name": "arima", "order": order, "seasonal_order": seasonal}
    table = own(model, values, 6, 10, season=4, data={"range": [None, None]})
    library = ARIMA(values[:-10], order=order, seasonal_order=(*seasonal, 4)).fit()
    expected = [
        library.apply(values[:end]).get_forecast(6).conf_int(alpha=0.2) for end in range(390, 395)
    ]
    np.testing.assert_allclose(
        table["hi_80"] - table["lo_80"], np.diff(expected).ravel(), rtol=0.02
    )


@pytest.mark.parametrize("error", ["add", "mul"])
def test_the_band_of_ets_is_that_of_statsmodels_and_widens_over_a_gap(error):
    random = np.random.default_rng(0)
    values = 2000 + random.normal(size=305).cumsum() + random.normal(size=305)
    values[300:302] = np.nan
    model = {"name": "ets", "error": error, "trend": "none", "seasonal": "none"}
    table = own(model, values, 3, 5)
    library = ETSModel(pd.Series(values[:300])).fit(disp=False).get_prediction(300, 304)
    expected = np.diff(library.pred_int(0.2))[:, 0]
    widths = (table["hi_80"] - table["lo_80"]).to_numpy().reshape(3, 3)
    np.testing.assert_allclose(widths, [expected[gap : gap + 3] for gap in range(3)], rtol=0.05)


@pytest.mark.parametrize("kind", [Ets, Arima])
def test_a_state_without_a_variance_gives_the_point_alone(kind, waves):
    class Earlier(kind):
        def fit(self, histories, context):
            return {k: v for k, v in super().fit(histories, context).items() if k != "variance"}

    run = run_of({"model": "earlier", "interval": "model"}, levels=[80], season=1)
    with pytest.raises(prequent.InputError, match="no quantiles of its own"):
        prequent.fit(run, daily(waves), registry=registry_with(earlier=Earlier)).forecast()


@pytest.mark.parametrize(
    ("model", "forecaster"),
    [
        pytest.param(TREES, {}, marks=[pytest.mark.lowest, pytest.mark.newest]),
        (
            TREES | {"tree_method": "exact", "num_parallel_tree": 2},
            {"strategy": "direct", "transforms": ["log"]},
        ),
        (NETWORK, {"strategy": "mimo", "transforms": ["log"]}),
    ],
)
def test_learned_quantiles_cover_and_follow_noise_that_varies_by_weekday(model, forecaster):
    days = np.arange(1600) % 7
    noise = np.random.default_rng(0).normal(0, np.where(days < 2, 3, 0.5))
    table = own(model, 50 + days + noise, forecaster=forecaster)
    noisy = table["time"].dt.day_of_week.isin([2, 3])
    assert covered(table) == pytest.approx(0.8, abs=0.06)
    widths = table["hi_80"] - table["lo_80"]
    assert widths[noisy].mean() > 2 * widths[~noisy].mean()


@pytest.mark.lowest
@pytest.mark.newest
@pytest.mark.parametrize("length", [20, 150])
def test_trees_keep_their_point_forecast_and_save_a_single_quantile(waves, length, tmp_path):
    frame = daily(waves[:length])
    plain, learned = (
        prequent.fit(run_of({"model": TREES, "window": 3, **keys}, quantiles=[0.9]), frame)
        for keys in ({}, {"interval": "model"})
    )
    learned.save(tmp_path / "model")
    forecast = prequent.load(tmp_path / "model").forecast(frame)
    pd.testing.assert_frame_equal(forecast, learned.forecast())
    assert forecast["forecast"].equals(plain.forecast()["forecast"])
    assert (forecast["q0.9"] > forecast["forecast"]).all()


@pytest.mark.parametrize("asked", [False, True])
def test_under_another_interval_method_quantiles_are_learned_only_if_asked(waves, asked):
    seen = []

    class Spy(prequent.Registry().load("interval", "conformal")):
        def predict(self, state, histories, outcomes):
            seen.append(list(outcomes.quantiles))
            return super().predict(state, histories, outcomes)

    forecaster = {"model": TREES | {"quantiles": asked}, "interval": "spy"}
    run = run_of(forecaster, 1, quantiles=[0.1, 0.9])
    prequent.fit(run, daily(waves), registry=registry_with(spy=Spy)).forecast()
    assert seen == [[0.1, 0.9] if asked else []]


@pytest.mark.parametrize("model", ["svm", {"name": "sklearn", "estimator": "RidgeClassifier"}])
def test_a_classifier_with_only_a_margin_gives_a_graded_chance(model):
    values = np.random.default_rng(0).normal(size=400)
    table = own(model, values, 1, 150, levels=[], predict="direction")
    assert table["probability"].nunique() == 150
    assert ((table["probability"] > 0.5) == table["forecast"]).all()
    errors = table[["probability", "forecast"]].sub(table["actual"], axis=0) ** 2
    assert errors["probability"].mean() < min(0.22, errors["forecast"].mean())
