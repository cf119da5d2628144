import numpy as np
import pandas as pd
import pytest

from prequent_cli import quick
from prequent_cli.quick import quick_study
from prequent_verify import compare


def thinned(folder, lengths, horizon):
    """The baselines' backtest on daily random walks, at the origins that the command keeps."""
    days = np.concatenate([np.arange(length) for length in lengths])
    frame = pd.DataFrame(
        {
            "s": np.arange(len(lengths)).repeat(lengths),
            "t": pd.Timestamp("2020") + pd.to_timedelta(days, unit="D"),
            "y": np.random.default_rng(0).normal(size=len(days)).cumsum(),
        }
    )
    frame.to_parquet(folder / "data.parquet")
    data = {"path": str(folder / "data.parquet"), "series": "s", "target": "y"}
    study = quick_study(data, {"horizon": horizon}, {"workers": 1})
    quick = {"forecasters": {}, "levels": (), "metrics": study.run.metrics[:1]}
    return study.with_run(study.run.model_copy(update=quick)).backtest()


@pytest.mark.parametrize("ragged", [0, 20])
def test_many_series_keep_enough_origins_for_a_verdict(tmp_path, ragged):
    result = thinned(tmp_path, 730 - np.arange(400) % (ragged + 1), horizon=28)
    assert result.run.backtest.stride > 1
    assert result.origins["series"].value_counts().min() >= 20
    assert compare(result, "naive", "seasonal_naive")["p_value"].notna().all()


def test_a_long_series_is_thinned_to_origins_on_every_weekday(tmp_path):
    result = thinned(tmp_path, [20_000], horizon=90)
    assert len(result.origins) * 90 <= 100_000
    assert result.origins["origin"].dt.day_of_week.nunique() == 7


def test_with_an_issue_time_whole_days_are_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(quick, "_MOST_FORECASTS", 500)
    times = pd.date_range("2020", periods=24 * 1200, freq="h")
    pd.DataFrame({"t": times, "y": np.arange(len(times)) % 5}).to_parquet(tmp_path / "d.parquet")
    data = {"path": str(tmp_path / "d.parquet"), "target": "y"}
    study = quick_study(data, {"horizon": 12, "issue": "10:00"}, {"workers": 1})
    assert study.run.backtest.stride == 11 * 24
    assert 20 <= study.count_origins() <= 500 / 12
