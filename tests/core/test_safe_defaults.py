"""Ways in which a run with nothing set could flatter a forecaster, or lose it."""

import json
import sys
import zipfile
from importlib import metadata

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import HistoryModel, IncompleteError, InputError, PluginError
from prequent_verify import judge
from synthetic import MODELS, daily, notes, panel, random_walk, registry_with, run_of, weekly_wave


def walks_with_shared_shocks():
    """Thirty series end early, so five others hold what happened in their test spans."""
    random = np.random.default_rng(0)
    shocks = random.normal(size=500)
    lengths = [300] * 30 + [500] * 5
    return panel(
        **{
            f"s{place}": pd.DataFrame(
                {"t": range(n), "y": (shocks + random.normal(0, 0.1, 500)).cumsum()[:n]}
            )
            for place, n in enumerate(lengths)
        }
    )


def test_numbered_weeks_are_a_shared_clock_unless_the_series_are_called_independent():
    frame, trees = walks_with_shared_shocks(), "xgboost"
    shared, apart = (
        prequent.backtest(run_of(trees, 1, {"series": "s", "independent": each}), frame)
        for each in (None, True)
    )
    assert (shared.independent, apart.independent) == (False, True)
    assert not judge(shared).beats
    assert shared.score("f") > shared.score("naive") > 1.1 * apart.score("f")


def test_series_without_a_time_column_are_independent():
    frame = panel(a=daily(random_walk(50)), b=daily(random_walk(80))).drop(columns="t")
    run = run_of(data={"series": "s", "time": None})
    assert prequent.backtest(run, frame).independent


@pytest.mark.parametrize(
    ("times", "data", "refused"),
    [
        (lambda first: pd.date_range("2020-01-01", periods=300)[first:][:100], {}, True),
        (lambda first: pd.date_range("2020-01-01", periods=300)[2 * first :][:100], {}, False),
        (lambda _: pd.date_range("2020-01-01", periods=100), {"independent": True}, False),
        (lambda _: range(100), {}, False),
        (lambda _: range(100), {"independent": False}, True),
    ],
)
def test_holding_out_a_series_is_refused_where_the_others_tell_its_future(times, data, refused):
    frame = panel(
        a=daily(random_walk(100)).assign(t=times(0)), b=daily(random_walk(100)).assign(t=times(50))
    )
    study = prequent.Study(
        run_of(data={"series": "s", **data}, backtest={"test_series": "b"}), frame
    )
    if refused:
        with pytest.raises(InputError, match=r"data\.independent"):
            study.backtest()
    else:
        assert set(study.backtest().origins["series"]) == {"b"}


@pytest.mark.parametrize("predict", ["value", "direction"])
def test_white_noise_shows_no_skill_over_a_constant(predict):
    frame = daily(np.random.default_rng(0).normal(50, 5, 1000))
    result = prequent.backtest(run_of(predict=predict), frame)
    verdict = judge(result)
    assert (verdict.baseline, verdict.beats, result.best) == ("constant", False, "f")
    assert prequent.fit(result.run, frame, result.best).forecast()["forecaster"][0] == "f"


@pytest.mark.parametrize(("metric", "statistic"), [("mae", np.median), ("rmse", np.mean)])
def test_the_constant_suits_the_metric_and_reads_only_the_past(metric, statistic):
    values = np.random.default_rng(0).lognormal(0, 1, 400)
    result = prequent.backtest(run_of(horizon=1, metrics=[metric]), daily(values))
    expected = [statistic(values[:end]) for end in range(320, 400)]
    assert result.outcomes["constant"].forecast[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize(("frequency", "cycle"), [("h", 168), ("D", 364)])
def test_skill_is_measured_against_a_longer_cycle_where_that_is_the_better_guess(frequency, cycle):
    random = np.random.default_rng(0)
    values = np.tile(random.normal(100, 10, cycle), 6) + random.normal(0, 1, 6 * cycle)
    frame = daily(values).assign(t=pd.date_range("2020-01-01", periods=len(values), freq=frequency))
    result = prequent.backtest(run_of(horizon=1), frame)
    assert judge(result).baseline == f"seasonal_naive_{cycle}"
    tested = len(result.origins)
    assert result.score(result.baseline) == pytest.approx(
        np.abs(values[-tested:] - values[-tested - cycle : -cycle]).mean()
    )
    assert result.best not in result.yardsticks


def test_yardsticks_are_left_out_where_they_are_no_better_and_take_no_ones_name():
    assert not prequent.backtest(run_of(), daily(random_walk(400))).yardsticks
    noise = daily(np.random.default_rng(0).normal(50, 5, 400))
    result = prequent.backtest(run_of(forecasters={"constant": "ridge"}), noise)
    assert result.yardsticks == ["constant_baseline"]
    assert "constant_baseline, the history's" in notes(result)


class Picky(HistoryModel):
    def predict(self, state, histories):
        if set(histories.series) != {"a"}:
            raise RuntimeError("not this one")
        return histories.tail(1) + np.arange(1, 4)


def test_the_fallbacks_forecasts_are_marked_in_every_table():
    frame = panel(**dict.fromkeys("abcd", daily(np.arange(50.0))))
    run, registry = run_of("picky", data={"series": "s"}), registry_with(picky=Picky)
    result = prequent.backtest(run, frame, registry=registry)
    scores = result.scores.set_index(["forecaster", "step"])
    assert scores.loc[("f", "all"), ["n", "fallback"]].tolist() == [96, 72]
    assert scores.loc[("f", 1), "fallback"] == 24
    assert scores.loc[("naive", "all"), "fallback"] == 0
    assert result.series_scores.query("forecaster == 'f'")["fallback"].tolist() == [0, 24, 24, 24]
    live = prequent.fit(run, frame, registry=registry).forecast()
    for table in (result.forecasts.query("forecaster == 'f'"), live):
        assert table["fallback"].tolist() == (table["series"] != "a").tolist()


@pytest.mark.parametrize("pool", [True, False])
@pytest.mark.parametrize(
    "model", [{**MODELS["xgboost"], "colsample_bytree": 0.5}, MODELS["sklearn"], MODELS["mlp"]]
)
def test_a_category_first_seen_later_moves_no_earlier_forecast(model, pool):
    events = np.random.default_rng(0).choice(["none", "sale"], 100)
    shop = daily(weekly_wave(100) + 3 * (events == "sale"), event=events, region="south")
    data = {"series": "s", "known": ["event"], "static": ["region"]}
    run = run_of({"model": model, "pool": pool}, data=data, backtest={"test": "2020-03-20"})
    plain = panel(a=shop, b=shop.assign(region="west"))
    later = pd.concat([plain, shop[90:].assign(s="c", region="east")], ignore_index=True)
    later.loc[later["t"] == later["t"].max(), "event"] = "carnival"
    before, after = (
        prequent.backtest(run, each).forecasts.query("series != 'c' and origin < '2020-03-30'")
        for each in (plain, later)
    )
    assert np.array_equal(
        *(each.query("forecaster == 'f'")["forecast"] for each in (before, after))
    )


def test_a_category_seen_only_in_the_future_is_left_out_of_a_saved_forecaster_too(tmp_path):
    frame = daily([*weekly_wave(97), *[np.nan] * 3], event=["a", "b"] * 49 + ["c"] * 2)
    fitted = prequent.fit(run_of(data={"known": ["event"]}), frame)
    fitted.save(tmp_path / "m")
    assert prequent.load(tmp_path / "m").forecast(frame).equals(fitted.forecast())


class Quitter(HistoryModel):
    def fit(self, histories, context):
        sys.exit(0)

    def predict(self, state, histories):
        raise NotImplementedError


def test_a_plugin_that_exits_has_failed_and_costs_no_other_forecaster():
    run = run_of(forecasters={"quits": "quitter", "f": "ridge"})
    study = prequent.Study(run, daily(weekly_wave()), registry=registry_with(quitter=Quitter))
    with pytest.raises(IncompleteError, match="'quitter' failed: SystemExit") as raised:
        study.backtest()
    assert "f" in raised.value.result.outcomes
    with pytest.raises(PluginError, match="'quitter'"):
        study.fit("quits")


def test_a_saved_file_records_the_versions_of_its_libraries(tmp_path):
    prequent.fit(run_of({"model": MODELS["xgboost"]}), daily(weekly_wave())).save(tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as zipped:
        versions = json.loads(zipped.read("manifest.json"))["versions"]
    for name in ("prequent", "xgboost", "numpy", "scikit-learn"):
        assert versions[name] == metadata.version(name)
