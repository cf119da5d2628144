"""Poisson, Tweedie and gamma losses, in every model that has them."""

import io

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import InputError
from synthetic import daily, panel, run_of

TREES = {"name": "xgboost", "max_depth": 2, "n_estimators": 15}
NETWORK = {"name": "mlp", "hidden": 8, "epochs": 20, "learning_rate": 0.02}


def estimator(name, **options):
    return {"name": "sklearn", "estimator": name, **options}


FOR_COUNTS = [
    TREES | {"objective": "count:poisson", "n_estimators": 30},
    TREES | {"objective": "reg:tweedie", "tweedie_variance_power": 1.2},
    estimator("PoissonRegressor", alpha=0.01),
    estimator("TweedieRegressor", power=1.5, alpha=0.01),
    estimator("HistGradientBoostingRegressor", loss="poisson", max_depth=2, max_iter=40),
    estimator("RandomForestRegressor", criterion="poisson", max_depth=2, n_estimators=5),
    NETWORK | {"loss": "poisson"},
]
GAMMA = [
    TREES | {"objective": "reg:gamma"},
    estimator("GammaRegressor", alpha=0.01),
    estimator("HistGradientBoostingRegressor", loss="gamma", max_depth=2, max_iter=40),
]
OFFER = np.arange(1002) % 2


def named(model):
    return "-".join(each for each in model.values() if isinstance(each, str))


def forecast(model, frame, **keys):
    """From a saved copy, with no range to hide a negative forecast."""
    data = {"series": "s", "known": ["offer"], "range": [None, None]}
    fitted = prequent.fit(run_of({"model": model, "window": 1}, 2, data, **keys), frame)
    table = prequent.load(io.BytesIO(fitted.to_bytes())).forecast(frame)
    pd.testing.assert_frame_equal(table, fitted.forecast())
    return table


def shops(**sales):
    ahead = [np.nan, np.nan]
    return panel(**{k: daily(np.append(v[:-2], ahead), offer=OFFER) for k, v in sales.items()})


@pytest.mark.parametrize("model", FOR_COUNTS, ids=named)
def test_a_loss_for_counts_finds_the_mean_of_series_of_any_size(model):
    sales = np.random.default_rng(0).poisson(0.3 + 0.9 * OFFER)
    found = forecast(model, shops(a=sales, b=100 * sales))["forecast"]
    assert found.tolist() == pytest.approx([0.3, 1.2, 30, 120], rel=0.25)


@pytest.mark.parametrize("others", [0, 1])
def test_a_series_that_never_sold_is_forecast_as_zero_alone_or_beside_others(others):
    found = forecast(FOR_COUNTS[0], shops(a=others * OFFER, b=0 * OFFER))["forecast"]
    assert found.tolist()[2:] == [0, 0]


@pytest.mark.parametrize("model", GAMMA, ids=named)
def test_the_gamma_loss_finds_the_mean_of_amounts_and_refuses_zeros(model):
    amounts = np.random.default_rng(0).gamma(9, 1 + OFFER)
    assert forecast(model, shops(a=amounts))["forecast"].tolist() == pytest.approx(
        [9, 18], rel=0.15
    )
    with pytest.raises(InputError, match="needs readings above 0"):
        forecast(model, shops(a=amounts * OFFER))


@pytest.mark.parametrize("model", [FOR_COUNTS[0], NETWORK | {"loss": "tweedie"}], ids=named)
def test_quantiles_are_learned_beside_a_loss_for_counts(model):
    sales = np.random.default_rng(0).poisson(20, 600)
    run = run_of({"model": model, "window": 1, "interval": "model"}, 1, quantiles=[0.1, 0.9])
    row = prequent.fit(run, daily(sales)).forecast().iloc[0]
    assert row[["q0.1", "forecast", "q0.9"]].tolist() == pytest.approx([14, 20, 26], abs=2.5)
