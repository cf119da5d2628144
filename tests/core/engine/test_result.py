import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import IncompleteError, InputError, PluginError
from synthetic import daily, notes, panel, registry_with, run_of, weekly_wave


def test_scores_are_those_of_the_forecast_table():
    result = prequent.backtest(run_of(metrics=["mae", "mse"]), daily(weekly_wave()))
    rows = result.forecasts.query("forecaster == 'f'")
    errors = (rows["actual"] - rows["forecast"]).abs()
    scores = result.scores.query("forecaster == 'f' and metric == 'mae'")
    assert scores["step"].tolist() == [1, 2, 3, "all"]
    assert scores["value"].tolist() == pytest.approx(
        [*errors.groupby(rows["step"]).mean(), errors.mean()]
    )
    assert scores["n"].tolist() == [38, 38, 38, 114]
    assert list(result.outcomes) == ["naive", "seasonal_naive", "f"]


def test_a_lookahead_forecaster_is_marked_and_never_ranked_or_fitted():
    peeking = {"model": "ridge", "decomposer": "stl", "lookahead": "decomposition"}
    run, frame = (
        run_of(forecasters={"honest": "ridge", "peeking": peeking}),
        daily(weekly_wave(400)),
    )
    result = prequent.backtest(run, frame)
    assert result.score("peeking") < result.score("honest")
    assert result.ranking[0] == "honest"
    assert "peeking" not in result.ranking
    for table in (result.scores, result.forecasts):
        assert set(table.loc[table["lookahead"], "forecaster"]) == {"peeking"}
    with pytest.raises(InputError, match="backtests only"):
        prequent.fit(run, frame, forecaster="peeking")


def test_a_member_may_not_look_ahead_unmarked():
    members = ["naive", {"model": "ridge", "lookahead": ["inputs"]}]
    with pytest.raises(InputError, match="cannot look ahead"):
        prequent.Study(
            run_of({"model": {"name": "ensemble", "members": members}}), daily([1.0] * 50)
        )


def test_a_tie_goes_to_the_baseline():
    assert prequent.backtest(run_of(forecasters={"a": "naive"}), daily([7.0] * 50)).best == "naive"


def test_direction_is_scored_against_the_last_known_value_and_the_training_majority():
    frame = daily([1.0, 2, 3, 4, 3, 4, 5, np.nan, 6, 6, 2])
    run = run_of(forecasters={}, horizon=1, predict="direction", backtest={"test": 5})
    result = prequent.backtest(run, frame)
    assert result.forecasts["actual"].tolist() == pytest.approx([1, np.nan, 1, 0, 0], nan_ok=True)
    assert result.forecasts["forecast"].tolist() == [1] * 5
    assert (result.metric_name, result.score("naive")) == ("accuracy", 0.5)


@pytest.mark.parametrize(
    "forecaster", ["ridge", "svm", {"model": "xgboost", "strategy": "recursive"}]
)
def test_classifiers_and_regressors_alike_forecast_direction(forecaster):
    result = prequent.backtest(run_of(forecaster, predict="direction"), daily(weekly_wave(400)))
    assert set(result.forecasts["forecast"]) == {0, 1}
    assert result.score("f") > 0.85 > 0.65 > result.score("naive")


def test_each_series_has_its_own_scores():
    frame = panel(a=daily(weekly_wave()), b=daily(1000 * weekly_wave()))
    result = prequent.backtest(run_of(data={"series": "s"}, metrics=["mae", "mase"]), frame)
    values = result.series_scores.set_index(["forecaster", "metric", "series"])["value"]["f"]
    assert values["mae", "b"] == pytest.approx(1000 * values["mae", "a"])
    assert values["mase", "b"] == pytest.approx(values["mase", "a"])


def test_a_static_column_tells_series_apart():
    noise = np.random.default_rng(0).normal(0, 0.01, (20, 12))
    frames = {
        f"s{i}": daily(noise[i] + (i % 2) * 2.0 - 1, kind="ab"[i % 2], x=0.0) for i in range(20)
    }
    data = {"series": "s", "static": ["kind"], "past": ["x"]}
    result = prequent.backtest(run_of("ridge", 0, data=data), panel(**frames))
    assert result.score("f") < 0.05 < result.score("naive")


class FailsOnB(prequent.HistoryModel):
    def predict(self, state, histories):
        if "b" in histories.series:
            raise ZeroDivisionError("b is odd")
        return np.zeros((len(histories), histories.task.horizon))


@pytest.mark.parametrize("pool", [True, False])
def test_one_failing_series_is_named_and_gets_the_baseline(pool):
    frame = panel(a=daily(weekly_wave()), b=daily(weekly_wave(seed=1)))
    run = run_of({"model": "odd", "pool": pool}, data={"series": "s"})
    result = prequent.backtest(run, frame, registry=registry_with(odd=FailsOnB))
    by = result.forecasts.groupby(["forecaster", "series"])["forecast"].agg(list)
    assert by["f", "b"] == by["naive", "b"]
    assert set(by["f", "a"]) == {0}
    assert "For 'b': The model 'odd' failed: ZeroDivisionError: b is odd" in notes(result)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (
            lambda n: np.zeros(n),
            r"The model 'bad' returned the shape \(38,\), instead of \(38, 3\)",
        ),
        (lambda n: np.full((n, 3), np.nan), "The model 'bad' returned values that are NaN"),
        (lambda n: 1 / 0, "The model 'bad' failed: ZeroDivisionError"),
    ],
)
def test_a_failing_forecaster_is_blamed_by_name_and_the_others_are_kept(answer, message):
    class Bad(prequent.HistoryModel):
        def predict(self, state, histories):
            return answer(len(histories))

    run = run_of(forecasters={"broken": "bad", "fine": "ridge"})
    with pytest.raises(IncompleteError, match=message) as raised:
        prequent.backtest(run, daily(weekly_wave()), registry=registry_with(bad=Bad))
    assert isinstance(raised.value.__cause__, PluginError)
    assert raised.value.result.best == "fine"
    assert list(raised.value.result.failures) == ["broken"]


def test_components_that_do_not_add_up_are_blamed_on_the_decomposer():
    class Lossy(prequent.Decomposer):
        @property
        def components(self):
            return ("most",)

        def decompose(self, windows, keep):
            return 0.99 * windows[:, -keep:, None]

    run = run_of({"model": "ridge", "decomposer": "lossy"})
    with pytest.raises(PluginError, match="decomposer 'lossy' returned components that do not sum"):
        prequent.fit(run, daily(weekly_wave()), registry=registry_with(lossy=Lossy))


def test_an_explanation_finds_the_input_that_matters_and_what_was_removed():
    random = np.random.default_rng(0)
    cause, noise = random.normal(size=(2, 300))
    values = np.roll(cause, 1)
    values[50] = 99
    forecaster = {"model": "ridge", "transforms": ["boxplot"], "anchor": "none"}
    run = run_of(forecaster, 1, data={"past": ["noise", "cause"]})
    explained = prequent.backtest(run, daily(values, cause=cause, noise=noise)).explain("f")
    assert explained.contributions.index[0] == "cause"
    assert explained.contributions["noise"] < 0.05 * explained.contributions["cause"]
    assert np.flatnonzero(explained.cleaning["removed"]).tolist() == [50]


def test_a_forecaster_is_explained_on_a_series_long_enough_for_its_decomposer():
    frame = panel(a=daily(weekly_wave(30), "2021-01-05"), b=daily(weekly_wave(400)))
    run = run_of(
        {"model": "ridge", "decomposer": "stl", "level": True},
        data={"series": "s"},
        backtest={"test": 14},
    )
    explained = prequent.backtest(run, frame).explain("f")
    assert explained.series == "b"
    assert set(explained.contributions.index) == {"y", "trend", "seasonal", "residual", "level"}


def test_another_seed_on_the_same_study_fits_anew():
    run = run_of({"model": {"name": "xgboost", "n_estimators": 5, "subsample": 0.5}})
    study = prequent.Study(run, daily(weekly_wave()))
    first, second = study.backtest(), study.with_run(run.model_copy(update={"seed": 1})).backtest()
    assert first.score("f") != second.score("f")


def test_a_backtest_past_the_limit_on_forecasts_is_refused():
    frame = pd.DataFrame({"t": np.arange(200_000), "y": 1.0})
    with pytest.raises(InputError, match="the limit is 200,000,000"):
        prequent.backtest(run_of(horizon=10_000), frame)


def test_a_default_window_shrinks_with_the_number_of_columns():
    inputs = {f"x{place}": weekly_wave(2000, seed=place) for place in range(15)}
    run = run_of(season=500, data={"past": list(inputs)})
    result = prequent.backtest(run, daily(weekly_wave(2000), **inputs))
    assert result.resolved.forecasters["f"].window == 2048 // 16
