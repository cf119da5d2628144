import io
import pickle

import pandas as pd
import pytest
from typer.testing import CliRunner

import prequent
from prequent import InputError
from prequent_cli.main import app
from prequent_report import render
from prequent_verify import judge
from synthetic import daily, panel, run_of, weekly_wave

TUNE = {"name": "grid", "folds": 1, "space": {"window": [3, 7]}}
FORECASTERS = {
    "f": {"model": "ridge", "decomposer": "stl", "transforms": "boxplot", "tune": TUNE},
    "apart": {"model": "ridge", "pool": False},
}
RUN = run_of(
    forecasters=FORECASTERS, data={"series": "s"}, levels=[80], metrics=["mase", "coverage"]
)
TIMES = {
    "dates": lambda times: times,
    "zoned": lambda times: times.dt.tz_localize("Europe/Berlin"),
    "offset": lambda times: times.dt.tz_localize("+05:30"),
    "numbers": lambda times: times.dt.day_of_year,
}


def shops(times="dates"):
    frame = panel(a=daily(weekly_wave()), b=daily(weekly_wave(seed=1)), c=daily([1.0, 2, 3, 4, 5]))
    frame.loc[50, "y"] = 99
    return frame.assign(t=TIMES[times](frame["t"]))


def through_a_file(result):
    result.save(file := io.BytesIO())
    file.seek(0)
    return prequent.load_result(file)


@pytest.mark.parametrize("times", TIMES)
@pytest.mark.parametrize("copied", [through_a_file, lambda each: pickle.loads(pickle.dumps(each))])  # noqa: S301
def test_a_result_comes_back_whole_from_a_file_or_a_pickle(copied, times):
    result = prequent.backtest(RUN.model_copy(update={"season": 7}), shops(times))
    copy = copied(result)
    for name in ("scores", "forecasts", "series_scores", "table", "origins"):
        pd.testing.assert_frame_equal(getattr(copy, name), getattr(result, name))
    for name in ("id", "task", "notes", "trials", "fallbacks", "data_hash", "ranking"):
        assert getattr(copy, name) == getattr(result, name)
    assert copy.resolved.model_dump() == result.resolved.model_dump()
    assert judge(copy).comparisons.equals(judge(result).comparisons)
    assert copy.explain("f").cleaning.equals(result.explain("f").cleaning)
    assert render(copy) == render(result)


def test_a_pickled_result_holds_no_model():
    class Local(prequent.Registry().load("model", "ridge")):
        """No other process could import it."""

    registry = prequent.Registry()
    registry.add("local", Local)
    result = prequent.backtest(run_of("local"), daily(weekly_wave()), registry=registry)
    assert pickle.loads(pickle.dumps(result)).best == "f"  # noqa: S301


def test_a_results_folder_reads_back_as_its_result(tmp_path):
    shops().to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "run.yaml").write_text(RUN.to_yaml().replace("data:", "data:\n  path: data.csv"))
    arguments = ["run", str(tmp_path / "run.yaml"), "--out", str(tmp_path / "out")]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    (tmp_path / "data.csv").unlink()
    written = pd.read_csv(tmp_path / "out" / "scores.csv")["value"].tolist()
    scores = prequent.load_result(tmp_path / "out").scores
    assert scores["value"].tolist() == pytest.approx(written, nan_ok=True)
    with pytest.raises(InputError, match="holds a result, not a forecaster"):
        prequent.load(tmp_path / "out" / "result.prequent")
    with pytest.raises(InputError, match="holds a forecaster, not a result"):
        prequent.load_result(tmp_path / "out" / "model.prequent")


def test_a_forecaster_is_saved_to_and_loaded_from_open_files(tmp_path):
    frame = daily(weekly_wave())
    fitted = prequent.fit(run_of(levels=[80]), frame)
    with (tmp_path / "m").open("wb") as file:
        fitted.save(file)
        assert not file.closed
    with (tmp_path / "m").open("rb") as file:
        assert prequent.load(file).forecast(frame).equals(fitted.forecast())
    with pytest.raises(InputError, match="The file is damaged"):
        prequent.load(io.BytesIO(fitted.to_bytes()[:-50]))
