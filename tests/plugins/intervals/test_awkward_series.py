"""Series on which a scaled error is the wrong picture, or the right one at another scale."""

import numpy as np
import pandas as pd
import pytest

import prequent
from synthetic import daily, panel, random_walk, run_of, weekly_wave

SERIES = {"series": "s"}
QUESTIONS = {"questions": {"sum": {"total": 14}, "any": {"above": 0}}, "quantiles": [0.95]}


def many(values):
    return panel(**{f"s{place:02}": daily(each) for place, each in enumerate(values)})


def held(table):
    return table["actual"].between(table["lo_80"], table["hi_80"])


@pytest.mark.parametrize("model", ["ridge", "naive"])
@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda random, shape: random.poisson(0.03, shape), id="rare"),
        pytest.param(lambda random, shape: random.poisson(0.3, shape), id="slow"),
        pytest.param(
            lambda random, shape: (random.random(shape) < 0.03) * random.gamma(4, 25, shape),
            id="lumpy",
        ),
    ],
)
def test_answers_on_series_that_are_mostly_zero_match_what_happens(make, model):
    frame = many(make(np.random.default_rng(1), (60, 500)).astype(float))
    run = run_of(model, 14, SERIES, backtest={"stride": 7}, **QUESTIONS)
    answers = prequent.backtest(run, frame).answers.query("forecaster == 'f'")
    totals, chances = (answers[answers["question"] == name] for name in ("sum", "any"))
    truth = make(np.random.default_rng(2), (100_000, 14)).sum(axis=1)
    assert totals["forecast"].mean() == pytest.approx(truth.mean(), rel=0.2)
    assert (totals["actual"] <= totals["q0.95"]).mean() > 0.92
    assert totals["q0.95"].mean() < 1.5 * totals["actual"].quantile(0.95)
    assert chances["forecast"].mean() == pytest.approx((truth > 0).mean(), abs=0.06)


def test_a_known_promotion_moves_the_band_of_a_series_that_is_otherwise_zero():
    promotion = 1.0 * (np.arange(725) % 120 < 5)
    values = promotion * np.random.default_rng(0).normal(100, 3, 725)
    frame = daily(np.where(np.arange(725) < 718, values, np.nan), promotion=promotion)
    keys = {"questions": {"sum": {"total": 7}}, "quantiles": [0.5]}
    fitted = prequent.fit(run_of(horizon=7, data={"known": ["promotion"]}, **keys), frame)
    assert fitted.forecast()["q0.5"].tolist() == pytest.approx([0, 0, *[100] * 5], abs=10)
    assert fitted.answers()["forecast"][0] == pytest.approx(500, rel=0.1)


def test_the_sun_is_not_expected_at_night():
    sun = np.tile(np.sin((np.arange(24) - 6) * np.pi / 12).clip(0).round(9), 60)
    values = (sun * np.random.default_rng(0).uniform(30, 100, 60).repeat(24))[:-4]
    frame = pd.DataFrame({"t": pd.date_range("2021", periods=len(values), freq="h"), "y": values})
    fitted = prequent.fit(run_of(horizon=8, levels=[80], questions={"any": {"above": 0}}), frame)
    assert set(fitted.forecast()["hi_80"]) == {0}
    assert fitted.answers()["forecast"][0] < 0.02


def test_at_horizon_zero_each_series_has_bands_of_its_own_size():
    def cell(size, seed):
        x, noise = np.random.default_rng(seed).normal(size=(2, 1500))
        return daily(size * (10 + x + 0.3 * noise), x=x)

    run = run_of({"model": "ridge", "pool": False}, 0, SERIES | {"past": ["x"]}, levels=[80])
    table = prequent.backtest(run, panel(small=cell(1, 0), large=cell(1000, 1))).forecasts
    table = table.query("forecaster == 'f'")
    assert held(table).groupby(table["series"]).mean().tolist() == pytest.approx(
        [0.8] * 2, abs=0.07
    )


def test_where_naive_stands_in_the_band_is_not_the_models():
    values = [weekly_wave(107, seed) for seed in range(35)]
    run = run_of({"model": "ridge", "pool": False}, 7, SERIES, levels=[80])
    fitted = prequent.fit(run, many(each[:100] for each in values[:5]))
    table = fitted.forecast(many(each[:100] for each in values))
    table = table.assign(actual=np.concatenate([each[100:] for each in values]))
    assert table["fallback"].sum() == 30 * 7
    assert held(table[table["fallback"]]).mean() > 0.75


def test_a_stride_longer_than_the_history_still_gives_bands_from_errors():
    frame = daily(random_walk(300))
    sparse, dense = (
        prequent.fit(run_of("naive", levels=[80], backtest={"stride": each}), frame).forecast()
        for each in (500, 1)
    )
    assert sparse.eval("hi_80 - lo_80").tolist() == pytest.approx(
        dense.eval("hi_80 - lo_80").tolist(), rel=0.4
    )


@pytest.mark.parametrize("module", [prequent.fitted, prequent.engine.distribution])
def test_a_panel_taken_a_few_series_at_a_time_gives_the_same(module, monkeypatch):
    frame = many([*(weekly_wave(200, seed) for seed in range(5)), np.resize([0.0, 0, 0, 2], 200)])
    run = run_of(horizon=14, data=SERIES, **QUESTIONS)
    fitted = prequent.fit(run, frame[frame["t"] < "2020-06-01"])

    def tables():
        return fitted.forecast(frame), fitted.answers(frame), prequent.backtest(run, frame).answers

    whole = tables()
    monkeypatch.setattr(module, "FORECASTS_AT_ONCE", 14 * 40)
    for apart, together in zip(tables(), whole, strict=True):
        pd.testing.assert_frame_equal(apart, together, rtol=1e-9)
