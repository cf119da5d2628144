"""A backtest over partitions gives what one in memory does."""

import gc
import io
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import InputError, Metric, Registry, Run, Score
from prequent_models.ridge import Ridge
from prequent_report import figures, render
from prequent_verify import judge
from stores import KEYS, sales, stored

EXACT = {"theta": {"model": "theta"}, "ridge": {"model": "ridge"}}
ROWS = ["forecaster", "series", "origin", "step"]


def both(tmp_path, frame, data=(), host=(), **keys):
    keys = {"horizon": 7, "forecasters": EXACT, "backtest": {"test": 21}} | keys
    data = KEYS | dict(data)
    run = Run(data=data | {"path": stored(frame, tmp_path / "sales")}, **keys)
    parted = prequent.backtest(run, **dict(host))
    whole = prequent.backtest(Run(data=data, **keys), frame, **dict(host))
    assert parted.partitioned.partitions > 2
    assert whole.partitioned is None
    return parted, whole


def assert_alike(ours, theirs, order):
    ours, theirs = (each.sort_values(order, ignore_index=True) for each in (ours, theirs))
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-7, atol=1e-9)


def assert_same_findings(parted, whole):
    assert_alike(parted.forecasts, whole.forecasts, ROWS)
    assert_alike(parted.series_scores, whole.series_scores, ["forecaster", "series", "metric"])
    pd.testing.assert_frame_equal(parted.scores, whole.scores, rtol=1e-7, atol=1e-9)
    ours, theirs = judge(parted), judge(whole)
    assert ours.sentence == theirs.sentence
    pd.testing.assert_frame_equal(ours.comparisons, theirs.comparisons, rtol=1e-5)
    pd.testing.assert_frame_equal(ours.confidence_set, theirs.confidence_set)


CASES = {
    "one horizon": {"backtest": {"test": 7}},
    "every metric": {
        "backtest": {"test": 60},
        "horizon": 3,
        "metrics": ["wape", "mae", "rmse", "me", "r2", "mape", "mase", "rmsse", "bias", "decay"],
    },
    "refits and a stride": {"backtest": {"test": 40, "stride": 2, "refit": 6}},
    "a date": {"backtest": {"test": "2024-05-01"}},
    "a share": {"backtest": {"test": "20%"}},
    "independent": {"data": {"independent": True}, "backtest": {"test": 12, "refit": 3}},
    "a gap and an issue day": {"gap": 2, "issue": "Mon", "backtest": {"test": 40}},
    "inputs": {"data": {"known": ["price"], "static": ["size", "store"], "calendar": ["weekday"]}},
    "stages": {
        "forecasters": {
            "logs": {"model": "ridge", "transforms": ["boxplot", "asinh"], "strategy": "direct"},
            "recent": {
                "model": "ridge",
                "train": 50,
                "features": [{"name": "lags", "steps": [20]}],
            },
            "apart": {"model": "ridge", "pool": False},
            "members": {"model": {"name": "ensemble", "members": ["theta", "seasonal_naive"]}},
        },
        "horizon": 2,
        "backtest": {"test": 4},
    },
}


@pytest.mark.parametrize("ragged", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_the_findings_are_those_of_a_run_in_memory(tmp_path, case, ragged):
    assert_same_findings(*both(tmp_path, sales(ragged=ragged), **CASES[case]))


def test_a_series_that_fails_is_counted_and_named_as_in_memory(tmp_path):
    frame = sales()
    frame = frame[(frame["store"] != "n2") | (frame["day"] > "2024-05-01")]
    forecasters = {"f": {"model": "ridge", "pool": False, "window": 30}}
    parted, whole = both(tmp_path, frame, forecasters=forecasters)
    assert_same_findings(parted, whole)
    assert len(parted.fallbacks) == len(whole.fallbacks) == parted.counted("f").lacking == 8


@pytest.mark.parametrize("model", ["ridge", {"name": "xgboost", "n_estimators": 5}])
def test_no_partition_learns_from_what_another_holds_after_its_origins(tmp_path, model):
    frame, found = sales(ragged=True), []
    ends = frame.dropna().groupby("id")["day"].max()
    origin = ends.min() - pd.Timedelta(days=7)
    for scale in (1, 50):
        changed = frame.assign(y=frame["y"].mask(frame["day"] > origin, frame["y"] * scale))
        data = KEYS | {"path": stored(changed, tmp_path / str(scale))}
        keys = {"levels": [80], "backtest": {"test": 7}, "forecasters": {"f": {"model": model}}}
        table = prequent.backtest(Run(data=data, horizon=7, **keys)).forecasts
        found.append(table.drop(columns="actual"))
    early = found[0]["origin"] == origin
    assert 0 < early.sum() < len(early)
    pd.testing.assert_frame_equal(found[0][early], found[1][early])
    assert not np.allclose(found[0]["forecast"][~early], found[1]["forecast"][~early])


def test_auto_with_intervals_and_questions_is_about_as_good_as_in_memory(tmp_path):
    keys = {"levels": [80], "questions": {"week": {"total": 7}}, "metrics": ["mase", "coverage"]}
    parted, whole = both(tmp_path, sales(), forecasters={"auto": {"model": "auto"}}, **keys)
    assert parted.score("auto") < 1.05 * whole.score("auto")
    scores = parted.scores.set_index(["forecaster", "metric", "step"])["value"]
    assert 0.72 < scores["auto", "coverage_80", "all"] < 0.88
    assert not parted.fallbacks
    assert len(parted.answers) == len(whole.answers)
    page = render(parted)
    assert f"48 in {parted.partitioned.partitions} partitions" in page
    assert f"a sample of {len(parted.outcomes['auto'].names)}." in page


def test_a_model_on_the_sample_is_stated_and_repeated_for_each_seed(tmp_path):
    model = {"name": "xgboost", "n_estimators": 5, "subsample": 0.5}
    parted, whole = both(tmp_path, sales(), forecasters={"f": {"model": model}}, seeds=[0, 1])
    assert any("A sample of" in each.text for each in parted.notes)
    assert parted.repeated == ["f"]
    assert parted.by_seed[0].score("f") != parted.by_seed[1].score("f")
    assert parted.forecasts.groupby("seed").size().equals(whole.forecasts.groupby("seed").size())
    assert parted.series_scores.shape == whole.series_scores.shape
    assert list(parted.series_scores) == list(whole.series_scores)


class Mean(Metric):
    def score(self, outcomes):
        return Score.mean(np.abs(outcomes.error) ** 0.5)


class Worst(Metric):
    def score(self, outcomes):
        misses = np.abs(outcomes.error)
        return Score(misses.max(axis=0), misses.max(), np.isfinite(misses).sum(axis=0))


def test_anothers_metric_is_exact_if_it_is_a_mean_and_else_said_to_be_of_a_sample(tmp_path):
    registry = Registry()
    registry.add("mean", Mean)
    registry.add("worst", Worst)
    parted, whole = both(tmp_path, sales(), host={"registry": registry}, metrics=["mean", "worst"])
    assert parted.score("ridge") == pytest.approx(whole.score("ridge"))
    said = [each.text.partition(":")[0] for each in parted.notes if "added up" in each.text]
    assert said == ["worst"]


def test_an_executor_gives_the_same_and_the_files_last_as_long_as_the_result(tmp_path):
    with ThreadPoolExecutor(2) as executor:
        parted, whole = both(tmp_path, sales(), host={"executor": executor})
    assert_same_findings(parted, whole)
    file = parted.files["backtest"][0]
    assert file.is_file()
    del parted
    gc.collect()
    assert not file.exists()


def test_a_saved_result_keeps_the_verdict_on_all_series(tmp_path):
    parted, _ = both(tmp_path, sales(), backtest={"test": 60})
    parted.save(file := io.BytesIO())
    opened = prequent.load_result(io.BytesIO(file.getvalue()))
    pd.testing.assert_frame_equal(opened.scores, parted.scores)
    pd.testing.assert_frame_equal(judge(opened).comparisons, judge(parted).comparisons)
    with pytest.raises(InputError, match="folder `backtest`"):
        opened.forecasts  # noqa: B018


def test_a_run_that_needs_all_series_together_holds_them_in_memory_and_says_so(tmp_path):
    data = KEYS | {"path": stored(sales(), tmp_path / "sales")}
    result = prequent.backtest(Run(data=data, horizon=1, predict="direction", forecasters={}))
    assert result.partitioned is None
    assert any("held in memory, as `predict: direction`" in each.text for each in result.notes)


@pytest.mark.parametrize(
    ("test", "problem"), [(500, "leaves none to train on"), ("2030-01-01", "The data ends on")]
)
def test_a_test_span_that_fits_no_series_is_refused(tmp_path, test, problem):
    data = KEYS | {"path": stored(sales(), tmp_path / "sales")}
    with pytest.raises(InputError, match=problem):
        prequent.backtest(Run(data=data, horizon=7, forecasters=EXACT, backtest={"test": test}))


@pytest.mark.parametrize(
    "forecaster",
    [
        {"model": "theta", "decomposer": "stl"},
        {"model": {"name": "ensemble", "members": [{"model": "theta", "decomposer": "stl"}]}},
        {"model": "theta", "pool": True},
    ],
)
def test_a_model_of_each_series_does_not_depend_on_what_shares_its_partition(tmp_path, forecaster):
    frame = sales()
    new = frame[frame["day"] >= "2024-05-01"].assign(store="new")
    frame = pd.concat([frame, *(new.assign(id=prefix + new["id"]) for prefix in "tu")])
    keys = {"forecasters": {"f": forecaster}, "backtest": {"test": 7}}
    assert_same_findings(*both(tmp_path, frame, **keys))


def test_a_note_that_many_partitions_have_is_told_once_with_their_number(tmp_path):
    frame = sales(120)
    frame = frame[(frame["id"].str[-1] != "7") | (frame["day"] > "2024-05-15")]
    parted, _ = both(tmp_path, frame, backtest={"test": 7})
    (note,) = (each.text for each in parted.notes if "New series" in each.text)
    files = map(pd.read_parquet, parted.files["series_scores"])
    count = sum(((f["forecaster"] == "ridge") & (f["series"].str[-1] == "7")).any() for f in files)
    assert note.startswith(f"In one partition, and likewise in {count - 1} more: ")


def test_a_test_span_that_only_a_few_series_reach_is_found_behind_a_newer_series(tmp_path):
    frame = sales(96)
    late = frame["id"].isin(["s050", "s051"])
    new = frame[frame["id"] == "s000"][-2:].assign(id="a")
    frame = pd.concat([frame[(frame["day"] > "2024-05-01") == late], new])
    assert_same_findings(*both(tmp_path, frame, backtest={"test": "2024-05-20"}))


def test_a_result_does_not_pass_its_sample_off_as_the_table(tmp_path):
    parted, whole = both(tmp_path, sales())
    pd.testing.assert_frame_equal(parted.level_scores, whole.level_scores)
    absent = min({*whole.outcomes["naive"].names} - {*parted.outcomes["naive"].names})
    with pytest.raises(InputError, match="not in the result's sample"):
        figures.backtest(parted, series=absent)


def test_the_sums_that_are_held_at_once_do_not_grow_with_the_partitions(tmp_path):
    made, held = [], []

    class Watched(Ridge):
        def sums(self, examples):
            held.append(sum(each() is not None for each in made))
            made.append(weakref.ref((found := super().sums(examples))[-1]))
            return found

    (registry := Registry()).add("watched", Watched)
    data = KEYS | {"path": stored(sales(96), tmp_path / "sales")}
    run = Run(data=data, horizon=7, forecasters={"f": {"model": "watched"}})
    result = prequent.backtest(run, registry=registry, workers=1)
    assert len(held) > result.partitioned.partitions > 8
    assert max(held) <= 2
