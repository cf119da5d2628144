"""Several targets in one run, one result and one saved file."""

import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import prequent
from prequent import IncompleteError, InputError
from prequent_models.ridge import Ridge
from prequent_verify import compare, judge
from synthetic import daily, panel, registry_with, run_of

BOTH = {"target": ["y", "z"]}


def table(seed=0):
    """`z` is noise, and `y` repeats it a day later."""
    z = np.random.default_rng(seed).normal(50, 5, 161)
    return daily(2 * z[:-1], z=z[1:])


def own(frame, target):
    return frame[frame["target"] == target].drop(columns="target").reset_index(drop=True)


@pytest.fixture(scope="module")
def study():
    run = run_of(data=BOTH, horizon=2, levels=[80], questions={"sum": {"total": 2}})
    return prequent.Study(run, table())


@pytest.fixture(scope="module")
def result(study):
    return study.backtest()


@pytest.mark.parametrize(("target", "other"), ["yz", "zy"])
def test_each_target_is_forecast_as_if_alone_with_the_other_as_past(study, result, target, other):
    data = {"target": target, "past": other}
    alone = prequent.Study(
        run_of(data=data, horizon=2, levels=[80], questions=study.run.questions), table()
    )
    expected = alone.backtest()
    for name in ("scores", "forecasts", "answers", "series_scores", "level_scores"):
        assert_frame_equal(own(getattr(result, name), target), getattr(expected, name))
    assert_frame_equal(own(study.fit().forecast(), target), alone.fit().forecast())
    assert_frame_equal(own(study.fit().answers(), target), alone.fit().answers())


def test_each_target_has_its_own_verdict(result):
    verdict = judge(result)
    assert (verdict.of("y").beats, verdict.of("z").beats, verdict.beats) == (True, False, False)
    assert [line[:8] for line in verdict.sentence.splitlines()] == ["For 'y':", "For 'z':"]
    assert result.best["y"] == "f"
    assert list(compare(result, "f", "naive")["target"].unique()) == ["y", "z"]


def test_what_only_one_target_has_is_refused_and_not_taken_from_the_first(result):
    with pytest.raises(AttributeError, match="by_target"):
        result.score("f")
    with pytest.raises(AttributeError, match="by_target"):
        _ = result.outcomes


@pytest.mark.parametrize(
    "keys",
    [
        {"backtest": {"refit": 5}, "levels": [80]},
        {"gap": 2, "issue": "Mon"},
        {"data": {"totals": [[]]}, "reconcile": "mint"},
        {"horizon": 0, "data": {"past": "x"}},
    ],
    ids=str,
)
@pytest.mark.parametrize("changed", ["y", "z"])
def test_no_forecast_moves_with_a_later_reading_of_either_target(keys, changed):
    frame = panel(a=table(), b=table(1)).assign(x=np.arange(320) % 7)
    run = run_of(**keys | {"data": {**BOTH, "series": "s", **keys.get("data", {})}})
    cut = pd.Timestamp("2020-05-18")
    # At horizon 0 both targets are estimated, so neither is known at the origin.
    later = frame["t"] > cut if run.horizon else frame["t"] >= cut
    other = frame.assign(**{changed: frame[changed] + 30 * later})
    before, after = (
        prequent.backtest(run, each).forecasts.query("forecaster == 'f'").drop(columns="actual")
        for each in (frame, other)
    )
    earlier = before["origin"] <= cut
    assert before.loc[earlier, "target"].nunique() == 2
    assert_frame_equal(before[earlier], after[earlier])
    moved = (before["forecast"] != after["forecast"]).groupby(before["target"]).any()
    assert moved.all() == bool(run.horizon)


def test_one_file_holds_a_forecaster_for_each_target(study, tmp_path):
    fitted = study.fit({"y": "f", "z": "naive"})
    fitted.save(tmp_path / "model")
    for opened in map(prequent.load, (tmp_path / "model", io.BytesIO(fitted.to_bytes()))):
        forecast = opened.forecast(table(1))
        assert_frame_equal(forecast, fitted.forecast(table(1)))
        assert_frame_equal(opened.answers(table(1)), fitted.answers(table(1)))
    assert list(forecast["forecaster"]) == ["f", "f", "naive", "naive"]
    assert forecast["forecast"][0] == pytest.approx(2 * table(1)["z"].iloc[-1], rel=0.01)
    with pytest.raises(InputError, match="holds a forecaster, not a result"):
        prequent.load_result(tmp_path / "model")


def test_a_damaged_file_is_refused(study):
    saved = bytearray(study.fit().to_bytes())
    saved[len(saved) // 2] ^= 1
    with pytest.raises(InputError, match="damaged"):
        prequent.load(io.BytesIO(saved))


def test_a_result_is_saved_with_all_its_targets(result, tmp_path):
    result.save(tmp_path / "result.prequent")
    opened = prequent.load_result(tmp_path)
    assert_frame_equal(opened.forecasts, result.forecasts)
    assert_frame_equal(opened.scores, result.scores)
    assert opened.run.data.targets == ("y", "z")
    assert judge(opened).sentence == judge(result).sentence


def test_each_target_keeps_to_its_own_range():
    run = run_of(data={**BOTH, "range": {"z": [0, 70]}}, quantiles=[0.99])
    opened = prequent.load(io.BytesIO(prequent.fit(run, table()).to_bytes()))
    highest = opened.forecast(table()).groupby("target")["q0.99"].max()
    assert highest["y"] > 100 > 70 >= highest["z"]
    assert opened.by_target["y"].task.range is None
    assert opened.by_target["z"].task.range == (0, 70)


def test_a_target_that_ends_earlier_is_forecast_from_its_own_last_reading():
    frame = table()
    frame.loc[158:, "z"] = np.nan
    fitted = prequent.fit(run_of(data=BOTH, horizon=1), frame)
    assert list(fitted.forecast()["time"].astype(str)) == ["2020-06-09", "2020-06-07"]
    assert any("its own last reading" in note.text for note in fitted.notes)


def test_a_failure_on_one_target_costs_nothing_of_the_other():
    class Picky(Ridge):
        def fit(self, examples, context):
            if context.task.target == "y":
                raise RuntimeError("not y")
            return super().fit(examples, context)

    study = prequent.Study(run_of("picky", data=BOTH), table(), registry=registry_with(picky=Picky))
    with pytest.raises(IncompleteError, match="For 'y'") as caught:
        study.backtest()
    scored = caught.value.result.scores.query("forecaster == 'f'")
    assert set(scored["target"]) == {"z"}
    with pytest.raises(IncompleteError, match="not y") as caught:
        study.fit()
    assert set(caught.value.result.forecast()["target"]) == {"z"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"target": ["y", "y"]}, "already named"),
        ({"target": []}, "data.target"),
        ({"target": ["y", "zz"]}, r"data\.target: .*'zz'"),
        ({**BOTH, "past": "z"}, "already named under `target`"),
        ({**BOTH, "range": {"w": [0, 1]}}, "'w' is no target"),
    ],
)
def test_a_mistake_among_the_targets_is_named(data, message):
    with pytest.raises(InputError, match=message):
        prequent.Study(run_of(data=data), table())


def test_a_fitted_forecaster_takes_more_codes_and_keeps_its_own():
    fitted = prequent.fit(run_of(data={**BOTH, "missing": [-1]}), table())
    coded, blank = table(), table()
    coded.loc[[157, 158], "z"], blank.loc[[157, 158], "z"] = [-1, -9999], np.nan
    with pytest.raises(InputError, match=r"Add -9999 .* `with_missing`"):
        fitted.forecast(coded)
    assert_frame_equal(fitted.with_missing([-9999]).forecast(coded), fitted.forecast(blank))
    with pytest.raises(InputError, match="must stay so"):
        fitted.with_missing([])
