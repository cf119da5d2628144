"""Each fault fails its own check, and sound data fails none."""

import datetime as dt
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import prequent
from prequent_verify import monitor
from synthetic import panel, run_of

TRAINED, HOURS = 600, 1000
CHECKS = ["stale", "stuck", "range", "skill", "coverage"]
COLUMNS = {"past": ["celsius"], "known": ["k"]}
FILES = Path(__file__).parents[1] / "core" / "saving"


def plant(seed=0, start="2024-01-01"):
    """Hourly: a target that a known input moves, and a temperature."""
    random, day = np.random.default_rng(seed), np.sin(np.arange(HOURS) * 2 * np.pi / 24)
    k, (noise, weather) = random.normal(size=HOURS), random.normal(size=(2, HOURS))
    return pd.DataFrame(
        {
            "t": pd.date_range(start, periods=HOURS, freq="h"),
            "y": 20 + 2 * day + 3 * k + lfilter([0.5], [1, -0.7], noise),
            "celsius": 15 + 3 * day + lfilter([0.5], [1, -0.9], weather),
            "k": k,
        }
    )


def saved(frame, model="ridge", data=None, **keys):
    run = run_of(model, data=COLUMNS | (data or {}), **{"levels": [80]} | keys)
    training = frame[frame["t"] < frame["t"].min() + pd.Timedelta(hours=TRAINED)]
    return prequent.load(io.BytesIO(prequent.fit(run, training, workers=1).to_bytes()))


def spoilt(frame, column, values, first=-100):
    rows = frame.index[first:]
    return frame.assign(**{column: frame[column].mask(frame.index.isin(rows), values)})


def failures(fitted, data, **options):
    """The details of the checks that fail, by all that names their row."""
    failed = monitor(fitted, data, **options).query("not passed").drop(columns="passed")
    return {" ".join(row[:-1]): row[-1] for row in failed.to_numpy()}


def details(fitted, data):
    return monitor(fitted, data).set_index("check")["detail"]


@pytest.fixture(scope="module")
def fitted():
    return saved(plant())


@pytest.fixture(scope="module")
def sites():
    frame = panel(a=plant(1), b=plant(2), c=plant(3))
    return saved(frame, data={"series": "s"}), frame


@pytest.mark.parametrize("first", [0, 700], ids=["whole", "latest"])
def test_sound_data_passes_every_check_and_each_is_made(fitted, first):
    health = monitor(fitted, plant()[first:])
    assert list(health) == ["series", "check", "passed", "detail"]
    assert list(health["check"]) == CHECKS
    assert health["passed"].all()
    assert not health["detail"].str.contains("Not checked").any()


def test_sound_data_seldom_raises_an_alarm():
    alarms = [bool(failures(saved(plant(seed)), plant(seed))) for seed in range(10, 40)]
    assert sum(alarms) <= 1


def test_a_forecaster_is_checked_alike_before_and_after_saving(fitted):
    unsaved = prequent.fit(run_of(data=COLUMNS, levels=[80]), plant()[:TRAINED], workers=1)
    newer = spoilt(plant(), "celsius", 15.0)
    pd.testing.assert_frame_equal(monitor(unsaved, newer), monitor(fitted, newer))


@pytest.mark.parametrize("column", ["y", "celsius", "k"])
def test_a_sensor_stuck_for_100_hours_fails(fitted, column):
    newer = spoilt(plant(), column, plant()[column].iloc[-100])
    assert f"{column!r} stayed at" in (found := failures(fitted, newer)["y stuck"])
    assert "100 readings, from 2024-02-07 12:00:00 to 2024-02-11 15:00:00" in found


def test_a_sensor_stuck_at_the_zero_that_it_once_dropped_to_fails():
    frame = plant()
    frame.loc[300, "celsius"] = 0
    assert "y stuck" in failures(saved(frame), spoilt(frame, "celsius", 0.0))


def test_a_sensor_that_came_unstuck_long_ago_is_named_and_passes(fitted):
    newer = plant()
    newer.loc[650:749, "celsius"] = 15.0
    assert not failures(fitted, newer)
    assert "has moved since" in details(fitted, newer)["stuck"]
    assert "y stuck" in failures(fitted, newer[:800])


def test_a_sensor_that_rests_every_night_is_not_stuck_until_it_stays_at_rest():
    frame = plant().assign(celsius=lambda f: f["celsius"].where(f["t"].dt.hour.between(7, 17), 0))
    fitted = saved(frame)
    assert not failures(fitted, frame[:-10])
    assert "y stuck" in failures(fitted, spoilt(frame, "celsius", 0.0))


@pytest.mark.parametrize(("first", "hours"), [(0, 100), (-90, 100), (0, 3)])
def test_a_switch_to_fahrenheit_fails_soon_and_in_a_table_that_starts_later(fitted, first, hours):
    newer = spoilt(plant(), "celsius", 1.8 * plant()["celsius"] + 32, -hours)[first:]
    assert failures(fitted, newer)["y range"].startswith("'celsius' is")


def test_a_spike_in_training_hides_no_switch_to_fahrenheit():
    frame = plant()
    frame.loc[300, "celsius"] = 85
    newer = spoilt(frame, "celsius", 1.8 * frame["celsius"] + 32)
    assert "spikes aside" in failures(saved(frame), newer)["y range"]


def test_a_trend_may_leave_the_range_and_a_jump_may_not():
    frame = plant().assign(celsius=lambda f: f["celsius"] + 0.05 * f.index)
    fitted = saved(frame)
    assert "as far as it may have drifted" in details(fitted, frame)["range"]
    # Resampling may spread a jump over two steps.
    frame.loc[899:, "celsius"] += np.append(16, np.full(100, 32))
    assert "after a jump at 2024-02-07 12:00" in failures(fitted, frame)["y range"]


def test_one_absurd_reading_fails(fitted):
    newer = spoilt(plant(), "celsius", 400.0, -1)
    assert "is 400 at 2024-02-11 15:00" in failures(fitted, newer)["y range"]


def test_a_smaller_unit_fails_though_it_is_within_the_range(fitted):
    assert "moves by" in failures(fitted, spoilt(plant(), "k", plant()["k"] / 1000))["y range"]


def test_a_model_gone_bad_fails_on_skill_and_coverage_though_its_inputs_are_sound(fitted):
    newer = spoilt(plant(), "y", plant()["y"] - 3 * plant()["k"], -300)
    assert set(failures(fitted, newer)) == {"y skill", "y coverage"}


def test_skill_gives_the_baselines_error_as_worked_by_hand(fitted):
    y = plant()["y"].to_numpy()
    origins = np.arange(TRAINED - 1, HOURS - 3)[:, None] + [1, 2, 3]
    error = np.abs(y[origins] - y[origins[:, :1] - 1]).mean()
    found = details(fitted, plant())["skill"]
    assert found.startswith(f"Over the last {len(origins)} origins")
    assert found.endswith(f"; naive has {error:.4g}.")


def test_a_small_forecast_for_an_item_that_did_not_sell_is_no_fault():
    random = np.random.default_rng(0)
    items = {
        name: plant().assign(y=(random.random(HOURS) < rate) * 1.0)
        for name, rate in {"a": 0.3, "b": 0.02, "never": 0}.items()
    }
    items["b"].loc[TRAINED - 30 :, "y"] = 0
    frame = panel(**items)
    fitted = saved(frame, data={"series": "s"})
    newer = frame[frame["t"] < plant()["t"][TRAINED + 80]]
    ((ours, baselines),) = fitted.replay(newer, 100)
    assert (ours.forecast[ours.series == 1] > 0).any()
    assert not baselines["naive"].error[ours.series == 1].any()
    assert not failures(fitted, newer)


def test_the_training_data_again_is_stale(fitted):
    assert "Nothing is newer" in failures(fitted, plant()[:TRAINED])["y stale"]


@pytest.mark.parametrize("column", ["y", "celsius"])
def test_a_column_that_stopped_is_stale(fitted, column):
    found = failures(fitted, spoilt(plant(), column, np.nan, -30))
    assert list(found) == ["y stale"]
    assert f"{column!r} stops at 2024-02-10 09:00:00, 30 steps before" in found["y stale"]


def test_rows_for_the_known_future_are_not_stale(fitted):
    newer = spoilt(spoilt(plant(), "y", np.nan, -48), "celsius", np.nan, -48)
    assert not failures(fitted, newer)


def test_a_series_that_stopped_or_vanished_is_stale_and_the_others_pass(sites):
    fitted, frame = sites
    newer = frame.query("s == 'a' or (s == 'b' and t < '2024-02-09')")
    assert list(failures(fitted, newer)) == ["b stale", "c stale"]


def test_a_new_series_is_held_to_its_own_start(sites):
    fitted, frame = sites
    newer = pd.concat([frame, spoilt(plant(4), "celsius", 15.0).assign(s="d")])
    found = failures(fitted, newer)
    assert list(found) == ["d stuck"]
    assert "early in the table" in found["d stuck"]


def test_todays_date_counts_only_with_a_maximum_age():
    frame = plant(start=pd.Timestamp.now("UTC").floor("h") - pd.Timedelta(hours=HOURS + 10))
    fitted = saved(frame)
    assert not failures(fitted, frame)
    assert not failures(fitted, frame, max_age="1d")
    for age in ("10h", "90 min", dt.timedelta(hours=10)):
        assert "hours old" in failures(fitted, frame, max_age=age)["y stale"]


@pytest.mark.parametrize("age", ["36", "0h", "soon", f"{10**12}w", dt.timedelta(hours=-1)])
def test_an_age_that_is_none_is_refused(fitted, age):
    with pytest.raises(prequent.InputError, match="is no age"):
        monitor(fitted, plant(), age)


def test_an_age_is_refused_without_dates():
    frame = plant().assign(t=range(HOURS))
    fitted = prequent.fit(run_of("naive"), frame[:TRAINED])
    assert not failures(fitted, frame)
    with pytest.raises(prequent.InputError, match="no dates"):
        monitor(fitted, frame, "1d")


def test_checks_that_cannot_be_made_pass_and_say_why():
    found = details(saved(plant(), levels=[]), plant()[: TRAINED + 5])
    assert found["skill"].startswith("Not checked: it takes 12 forecasts")
    assert found["coverage"].startswith("Not checked: the forecaster has no `levels`")


def test_under_a_gap_and_an_issue_time_it_scores_what_was_forecast_live():
    fitted = saved(plant(), gap=4, issue="10:00")
    ((ours, baselines),) = fitted.replay(plant(), 100)
    origins = np.arange(TRAINED + 10, HOURS - 7, 24)
    steps, y = origins[:, None] + [5, 6, 7], plant()["y"].to_numpy()
    np.testing.assert_array_equal(ours.actual, y[steps])
    np.testing.assert_allclose(baselines["naive"].forecast, y[origins, None].repeat(3, axis=1))
    np.testing.assert_allclose(baselines["seasonal_naive"].forecast, y[steps - 24])
    then = plant()
    then.loc[origins[9] + 1 :, ["y", "celsius"]] = np.nan
    live = fitted.forecast(then)
    np.testing.assert_allclose(ours.forecast[9], live["forecast"])
    np.testing.assert_allclose(ours.bounds[80][0][9], live["lo_80"])
    assert not failures(fitted, plant())
    assert "cannot forecast from this table" in details(fitted, plant()[-3:])["skill"]


def test_a_total_is_scored_and_a_part_that_stopped_is_named():
    frame = panel(a=plant(1), b=plant(2))
    fitted = saved(frame, data={"series": "s", "totals": [[]]}, levels=[])
    health = monitor(fitted, frame)
    assert health["passed"].all()
    assert health.set_index(["series", "check"]).loc[("*", "skill"), "detail"].startswith("Over")
    assert list(failures(fitted, frame[:-50])) == ["b stale"]


def test_each_of_several_targets_has_its_own_rows():
    fitted = saved(plant(), data={"target": ["y", "celsius"], "past": []})
    health = monitor(fitted, plant())
    assert list(health) == ["target", "series", "check", "passed", "detail"]
    assert list(health["target"]) == ["y"] * 5 + ["celsius"] * 5
    assert health["passed"].all()
    found = failures(fitted, spoilt(plant(), "y", plant()["y"] - 3 * plant()["k"], -300))
    assert "y y skill" in found
    assert not any(name.startswith("celsius") for name in found)


@pytest.mark.parametrize("keys", [{"horizon": 0}, {"predict": "direction", "levels": []}], ids=str)
def test_an_estimate_or_a_direction_gone_bad_fails(keys):
    fitted = saved(plant(), **keys)
    assert not failures(fitted, plant())
    assert "y skill" in failures(fitted, spoilt(plant(), "k", -plant()["k"], -350))


@pytest.mark.parametrize("format", ["format1", "format2"])
def test_a_file_of_an_earlier_format_is_monitored(format):
    case = FILES / format / "cases" / "recursive"
    fitted, newer = prequent.load(case / "model.prequent"), pd.read_csv(case / "newer.csv")
    assert fitted.profile() is None
    health = monitor(fitted, newer)
    assert health["passed"].all()
    assert not health["detail"].str.startswith("Not checked").any()
    assert "y stuck" in failures(fitted, spoilt(newer, "y", newer["y"].iloc[-15], -15))
    # Without a row from the training's time, the table's first third stands in.
    later = newer.assign(t=pd.date_range("2022-01-07", periods=len(newer)))
    assert not failures(fitted, later)
    assert "y range" in failures(fitted, spoilt(later, "price", 1.8 * later["price"] + 32, -30))


def test_a_real_river_passes_until_its_sensors_fail(data_dir):
    frame = pd.read_csv(data_dir / "oxygen/baffle_creek_2013_2014.csv")[:9000]
    data = {"time": "TIMESTAMP", "target": "DO_mg", "past": ["Temp_degC"], "resample": "mean"}
    run = run_of(data=data | {"frequency": "30min"}, levels=[80, 95])
    fitted = prequent.fit(run, frame[:8000], workers=1)
    assert not failures(fitted, frame)
    assert "DO_mg stuck" in failures(fitted, spoilt(frame, "DO_mg", 6.5, -200))
    fahrenheit = spoilt(frame, "Temp_degC", 1.8 * frame["Temp_degC"] + 32, -200)
    assert "DO_mg range" in failures(fitted, fahrenheit)


def test_an_item_with_no_order_lately_is_not_stale():
    days, random = pd.date_range("2024-01-01", periods=230), np.random.default_rng(0)
    slow = days[:220][random.random(220) < 0.1]
    lines = panel(
        fast=pd.DataFrame({"t": days, "y": 1 + random.poisson(5, len(days))}),
        slow=pd.DataFrame({"t": slow, "y": 1}),
    )
    run = run_of("tsb", data={"series": "s", "frequency": "D", "resample": "sum"})
    assert failures(prequent.fit(run, lines[lines["t"] < days[200]]), lines) == {}
