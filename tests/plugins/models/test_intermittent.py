import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar

import prequent

pytestmark = pytest.mark.filterwarnings("error")

MODELS = ["croston", "tsb", "imapa"]


def demand(size, seed=0, chance=0.3):
    random = np.random.default_rng(seed)
    return (random.random(size) < chance) * (1.0 + random.poisson(2, size))


def smoothed(values, weight):
    return pd.Series(values).ewm(alpha=weight, adjust=False).mean().to_numpy()


def croston(values, alpha=0.1, corrected=True):
    sold = np.flatnonzero(values)
    rate = smoothed(values[sold], alpha)[-1] / smoothed(np.diff(sold, prepend=-1), alpha)[-1]
    return rate * (1 - alpha / 2) if corrected else rate


def tsb(values, alpha=0.1, beta=0.1):
    return smoothed(values[values > 0], alpha)[-1] * smoothed(values > 0, beta)[-1]


def imapa(values):
    def rate(width):
        totals = values[len(values) % width :].reshape(-1, width).sum(axis=1)
        best = minimize_scalar(
            lambda weight: np.sum((totals[1:] - smoothed(totals, weight)[:-1]) ** 2),
            bounds=(0.1, 0.3),
            options={"xatol": 1e-7},
        )
        return smoothed(totals, best.x)[-1] / width

    interval = np.diff(np.flatnonzero(values), prepend=-1).mean()
    return np.mean([rate(width + 1) for width in range(round(interval))])


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (croston, {}),
        (croston, {"alpha": 0.3, "corrected": False}),
        (tsb, {"alpha": 0.3, "beta": 0.05}),
        (imapa, {}),
    ],
)
def test_every_origin_follows_the_formula_on_the_steps_that_were_read(tried, formula, options):
    series = [demand(60, seed) * np.linspace(1, 1 + 4 * seed, 60) for seed in (0, 1)]
    series[0][[7, 8, 55]] = np.nan
    frame = pd.concat(
        pd.DataFrame({"item": name, "t": range(60), "y": values})
        for name, values in zip("ab", series, strict=True)
    )
    model = {"name": formula.__name__, **options}
    outcome = tried(model, frame, horizon=2, test=8, data={"series": "item"})
    histories = [values[:end] for values in series for end in range(52, 59)]
    expected = [[formula(each[~np.isnan(each)], **options)] * 2 for each in histories]
    np.testing.assert_allclose(outcome.forecast, expected, rtol=1e-5)


@pytest.mark.parametrize(("model", "rate"), [("croston", 0.19), ("tsb", 0.4), ("imapa", None)])
def test_nothing_is_forecast_until_the_first_demand(tried, model, rate):
    values = np.r_[np.zeros(19), 4, 0]
    forecast = tried(model, values, test=3).forecast[:, 0]
    # With one demand every weight fits alike, so IMAPA takes 0.2, or the only total there is.
    rate = rate or np.mean([4 / width * (0.2 if width <= 10 else 1) for width in range(1, 21)])
    np.testing.assert_allclose(forecast, [0, 0, rate])


@pytest.mark.parametrize("model", MODELS)
def test_a_negative_reading_is_refused_with_its_time(tried, model):
    values = demand(60)
    values[12] = -2
    with pytest.raises(prequent.IncompleteError, match=r"cannot be negative.* at 12 is -2"):
        tried(model, values)


def test_a_range_from_0_counts_a_return_as_no_demand():
    values = demand(60)
    values[55] = -2
    run = prequent.Run(
        data={"target": "y", "range": [0, None]}, horizon=1, forecasters={"f": "tsb"}
    )
    returned, zero = (
        prequent.fit(run, pd.DataFrame({"y": each})).forecast() for each in (values, values.clip(0))
    )
    pd.testing.assert_frame_equal(returned, zero)


def test_a_return_costs_only_its_own_series_and_a_new_item_is_served():
    frame = pd.DataFrame({"item": np.repeat(list("abc"), 40), "t": [*range(40)] * 3})
    frame["y"] = demand(120)
    frame.loc[3, "y"] = -1
    run = prequent.Run(
        data={"time": "t", "target": "y", "series": "item"},
        horizon=1,
        forecasters={"f": {"model": "croston"}},
        levels=[],
    )
    forecast = prequent.fit(run, frame[:80]).forecast(frame)
    assert forecast["fallback"].tolist() == [True, False, False]
    assert forecast["forecast"].iloc[2] == pytest.approx(croston(frame["y"].to_numpy()[80:]))
