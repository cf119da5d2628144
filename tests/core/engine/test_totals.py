"""Totals, and forecasts that add up to them."""

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import InputError, PluginError
from synthetic import notes, registry_with, run_of

PARTS = [f"{store}/{item}" for store in ("north", "south") for item in ("jam", "tea")]
SUMS = {
    "*/*": PARTS,
    "north/*": PARTS[:2],
    "south/*": PARTS[2:],
    "*/jam": PARTS[::2],
    "*/tea": PARTS[1::2],
}


def sales(days=200, seed=0, rates=(0.3, 8, 1, 20), shared=0.0):
    random = np.random.default_rng(seed)
    busy = np.exp(shared * random.normal(size=days))
    return pd.concat(
        pd.DataFrame({"t": pd.date_range("2020-01-01", periods=days)}).assign(
            store=name[:5], item=name[6:], y=random.poisson(rate * busy)
        )
        for name, rate in zip(PARTS, rates, strict=True)
    ).reset_index(drop=True)


def summed(forecaster="ridge", data=None, **keys):
    totals = {"series": ["store", "item"], "totals": [[], ["store"], ["item"]]}
    return run_of(forecaster, data=totals | (data or {}), **keys)


def excess(table, column="forecast", index=("forecaster", "origin", "step")):
    """The furthest that a total lies from the sum of its parts."""
    wide = table.pivot(index=[*table.columns.intersection(index)], columns="series", values=column)
    return max(
        (wide[total] - wide.filter(parts).sum(axis=1)).abs().max() for total, parts in SUMS.items()
    )


def own(table):
    return table.query("forecaster == 'f'")


@pytest.mark.parametrize("written", ["*", ["*"], [["*"]]])
def test_a_star_is_the_sum_of_all(written):
    assert summed(data={"totals": written}).data.totals == ((),)


def test_totals_are_series_that_carry_their_keys():
    found = own(prequent.backtest(summed(), sales()).forecasts)
    assert set(found["series"]) == {*PARTS, *SUMS}
    assert (found["store"].astype(str) + "/" + found["item"].astype(str)).tolist() == [
        *found["series"]
    ]
    assert excess(found, "actual") == 0


@pytest.mark.parametrize("reconcile", [{}, {"reconcile": "bottom_up"}], ids=str)
@pytest.mark.parametrize("model", ["ridge", "croston"])
def test_the_backtest_and_the_saved_forecaster_add_up_and_keep_to_the_range(
    model, reconcile, tmp_path
):
    run = summed(model, quantiles=[0.05, 0.95], questions={"all": {"total": 3}}, **reconcile)
    result, fitted = (
        prequent.backtest(run, sales()),
        prequent.fit(run, sales()[lambda f: f.t < "2020-07"]),
    )
    fitted.save(tmp_path / "model")
    loaded = prequent.load(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.forecast(sales()), fitted.forecast(sales()))
    for table in (
        own(result.forecasts),
        own(result.answers),
        loaded.forecast(sales()),
        loaded.answers(sales()),
    ):
        assert excess(table) < 1e-9
        assert (table[["forecast", "q0.05"]] >= 0).all().all()
        assert (table["q0.05"] <= table["q0.95"]).all()


def test_none_leaves_each_forecast_alone_and_bottom_up_the_parts():
    alone, bottom_up, mint = (
        own(prequent.backtest(summed("tsb", reconcile=each), sales()).forecasts)
        for each in ("none", "bottom_up", "mint")
    )
    parts = alone["series"].isin(PARTS).to_numpy()
    assert excess(alone) > 0.01
    np.testing.assert_allclose(bottom_up["forecast"][parts], alone["forecast"][parts])
    assert not np.allclose(mint["forecast"][parts], alone["forecast"][parts])


@pytest.mark.parametrize("reconcile", ["bottom_up", "mint"])
@pytest.mark.parametrize("shared", [0, 0.5])
def test_a_totals_band_covers_whether_or_not_its_parts_move_together(reconcile, shared):
    run = summed(reconcile=reconcile, levels=[80], backtest={"test": 600, "stride": 3})
    found = own(prequent.backtest(run, sales(1200, rates=(50,) * 4, shared=shared)).forecasts)
    total = found[found["series"] == "*/*"]
    assert total["actual"].between(total["lo_80"], total["hi_80"]).mean() == pytest.approx(
        0.8, abs=0.07
    )


def test_scores_are_given_by_level():
    result = prequent.backtest(summed(metrics=["mae"]), sales())
    found, scores = own(result.forecasts), own(result.level_scores).query("metric == 'mae'")
    misses = (found["actual"] - found["forecast"]).abs()
    expected = misses.groupby([found["store"] == "*", found["item"] == "*"]).mean()
    assert sorted(scores["value"]) == pytest.approx(sorted(expected))


def test_a_part_that_starts_late_joins_its_totals_then():
    frame = sales().query("not (store == 'south' and item == 'tea' and t < '2020-06-20')")
    found = own(prequent.backtest(summed(levels=[80]), frame).forecasts)
    assert found.query("series == 'south/tea'")["origin"].min() == pd.Timestamp("2020-06-20")
    assert excess(found) < 1e-9


def test_a_part_that_is_new_since_training_is_added_in():
    frame = sales().query("not (store == 'south' and item == 'tea' and t < '2020-07-09')")
    fitted = prequent.fit(summed(levels=[80]), frame.query("t < '2020-07-01'"))
    found = fitted.forecast(frame)
    assert set(found["series"]) == {*PARTS, *SUMS}
    assert excess(found) < 1e-9


@pytest.mark.parametrize(("last", "said"), [("2020-05-01", "count as 0"), ("2020-07-17", "late")])
def test_a_part_that_ends_early_is_named_and_totals_still_add_up(last, said):
    frame = sales().query("not (store == 'south' and item == 'tea' and t > @last)")
    fitted = prequent.fit(summed(), frame)
    assert said in notes(fitted)
    assert "south/tea" in notes(fitted)
    assert excess(fitted.forecast()) < 1e-9
    assert fitted.forecast()["time"].nunique() == 3


def test_order_lines_become_daily_demand_that_adds_up():
    frame = sales()
    lines = frame.loc[frame.index.repeat(frame["y"])].assign(y=1)
    lines["t"] += pd.to_timedelta(np.random.default_rng(0).integers(8, 18, len(lines)), "h")
    run = summed("croston", {"frequency": "D", "resample": "sum"})
    found = own(prequent.backtest(run, lines).forecasts)
    total = found[found["series"] == "*/*"]
    assert total["actual"].tolist() == frame.groupby("t")["y"].sum()[total["time"]].tolist()
    assert excess(found) < 1e-9


@pytest.mark.parametrize(
    ("data", "frame", "message"),
    [
        ({"totals": [["shop"]]}, sales(), "shop"),
        ({"totals": [["store", "item"]]}, sales(), "the series themselves"),
        ({"independent": True}, sales(), "one clock"),
        ({}, sales().replace("north", "*"), "stands for a total"),
    ],
)
def test_totals_that_make_no_sense_are_refused(data, frame, message):
    with pytest.raises(InputError, match=message):
        prequent.backtest(summed(data=data), frame)


def test_a_reconciler_without_totals_is_refused():
    with pytest.raises(InputError, match="totals"):
        run_of(reconcile="mint")


def test_a_reconciler_of_the_wrong_shape_is_blamed_by_name():
    class Keeper(prequent.Reconciler):
        def reviser(self, state, hierarchy):
            return lambda forecasts: forecasts

    with pytest.raises(PluginError, match="keeper"):
        prequent.fit(
            summed(reconcile="keeper"), sales(), registry=registry_with(keeper=Keeper)
        ).forecast()


def test_a_part_that_stopped_is_not_said_to_be_forecast_from_its_own_end():
    told = notes(prequent.backtest(summed("naive"), sales()[:-30]))
    assert "have stopped, and count as 0" in told
    assert "forecast from there" not in told


def test_a_new_item_that_has_not_moved_has_no_quantile_and_the_others_keep_theirs():
    frame, run = sales(), summed(horizon=2, quantiles=[0.95], questions={"q": {"total": 2}})
    newer = pd.concat([frame, frame[-1:].assign(item="gin", y=5)])
    fitted = prequent.fit(run, frame)
    for table in (fitted.forecast(newer), fitted.answers(newer)):
        assert set(table["series"][table["q0.95"].isna()]) == {"south/gin", "*/gin"}
        assert table["forecast"].notna().all()


@pytest.mark.parametrize("reconcile", ["bottom_up", "mint"])
def test_a_models_own_quantiles_are_reconciled(reconcile, tmp_path):
    frame, keys = sales(400, rates=(2000,) * 4), {"levels": [80], "reconcile": reconcile}
    run = summed({"model": "ets", "interval": "model"}, backtest={"test": 9}, **keys)
    result = prequent.backtest(run, frame)
    assert list(result.outcomes["f"].quantiles) == [0.1, 0.9]
    prequent.fit(run, frame).save(tmp_path / "model")
    for table in (own(result.forecasts), prequent.load(tmp_path / "model").forecast(frame)):
        widths = (table["hi_80"] - table["lo_80"]).groupby(table["series"] == "*/*").median()
        assert widths[True] == pytest.approx(2 * 1.2816 * np.sqrt(8000), rel=0.15)
        assert not table.columns.str.startswith("q0").any()


def test_a_models_own_quantiles_answer_no_question_about_a_path():
    run = summed({"model": "ets", "interval": "model"}, questions={"all": {"total": 3}})
    with pytest.raises(InputError, match="conformal"):
        prequent.fit(run, sales()).answers()
