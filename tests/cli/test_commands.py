import json

import pandas as pd
import pytest

from synthetic import daily, panel, random_walk, weekly_wave

RUN = """\
data: {path: data.csv, time: t, target: y}
horizon: 3
levels: [80, 95]
forecasters:
  mine: {model: ridge, decomposer: stl}
"""
APART = RUN.replace("y}", "y, series: s}").replace("stl}", "stl, pool: false}")


@pytest.fixture(autouse=True)
def _run_file(tmp_path):
    daily(weekly_wave(400)).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "run.yaml").write_text(RUN)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.lowest
def test_run_writes_every_output_and_ends_with_the_verdict(prequent, tmp_path):
    code, out, err = prequent("run run.yaml --out out")
    assert code == 0
    assert out.splitlines()[-1].startswith("mine beats seasonal_naive on this data")
    assert "The season is 7 steps" in err
    headers = {
        path.name: path.read_text().partition("\n")[0] for path in tmp_path.glob("out/*.csv")
    }
    bounds, marks = "lo_80,hi_80,lo_95,hi_95", "lookahead,fallback"
    assert headers == {
        "backtest.csv": f"forecaster,series,origin,step,time,actual,forecast,{bounds},{marks}",
        "scores.csv": f"forecaster,metric,step,value,n,{marks}",
        "comparisons.csv": "forecaster,baseline,step,skill,p_value,lookahead",
        "forecast.csv": f"forecaster,series,step,time,forecast,{bounds},fallback",
    }
    manifest = json.loads((tmp_path / "out/run.json").read_text())
    assert sorted([*manifest["files"], "run.json"]) == sorted(contents(tmp_path / "out"))
    assert manifest["run"]["forecasters"]["mine"]["decomposer"]["period"] == 7
    assert {"python", "prequent", "numpy", "numba"} <= manifest["versions"].keys()
    assert "fallback" not in out
    assert (
        prequent("forecast out/model.prequent --data data.csv")[1]
        == (tmp_path / "out/forecast.csv").read_text()
    )


def test_fit_and_forecast_give_the_forecast_of_run(prequent, tmp_path):
    prequent("run run.yaml --out out")
    assert prequent("fit run.yaml --forecaster mine --out models/m")[0] == 0
    assert prequent("forecast models/m --data data.csv --out next.csv")[0] == 0
    assert (tmp_path / "next.csv").read_text() == (tmp_path / "out/forecast.csv").read_text()


def test_run_forecasts_with_the_baseline_when_that_scored_best(prequent, tmp_path):
    daily(random_walk(400)).to_csv("data.csv", index=False)
    (tmp_path / "run.yaml").write_text(RUN.replace("model: ridge", "model: xgboost"))
    assert prequent("run run.yaml --out out")[1].endswith(
        "No forecaster beats naive on this data.\n"
    )
    assert set(pd.read_csv("out/forecast.csv")["forecaster"]) == {"naive"}


def test_a_data_file_alone_is_enough_and_its_run_file_repeats_the_run(prequent, tmp_path):
    code, _, err = prequent("run data.csv --target y --horizon 3 --out out")
    assert code == 0
    assert "The time column is 't'" in err
    assert prequent("backtest out/run.yaml --out again")[0] == 0
    assert (tmp_path / "again/scores.csv").read_text() == (tmp_path / "out/scores.csv").read_text()
    assert "auto" in set(pd.read_csv("out/scores.csv")["forecaster"])


def test_a_handful_of_rows_still_gets_a_forecast(prequent):
    daily([3.0, 4, 5, 4, 6]).to_csv("data.csv", index=False)
    assert prequent("run data.csv --target y --horizon 2 --out out")[0] == 0
    assert pd.read_csv("out/forecast.csv")["time"].tolist() == ["2020-01-06", "2020-01-07"]


@pytest.mark.parametrize(
    ("line", "change", "message"),
    [
        ("run run.yaml --out out", ("horizon", "horizont"), "run.yaml, line 2"),
        ("run run.yaml --out out", ("ridge", "ridg"), "Did you mean 'ridge'?"),
        ("run run.yaml --out out", ("target: y", "target: oxygen"), "'oxygen'"),
        ("run run.yaml --out out", ("data.csv", "lost.csv"), "lost.csv"),
        ("backtest lost.yaml --out out", None, "lost.yaml"),
        ("run run.yaml --out data.csv", None, "not a writable folder"),
        ("run run.yaml --horizon 2 --out out", None, "set 'horizon' in it"),
        ("run data.csv --out out", None, "--target COLUMN and --horizon"),
        ("run data.csv --target y --horizon 1 --out .", None, "run.yaml was not written by this"),
        ("fit run.yaml --forecaster mien --out out/m", None, "Did you mean 'mine'?"),
        ("fit run.yaml --out data.csv", None, "an input"),
        ("run run.yaml --out .", ("data.csv", "'*.csv'"), "would be read as"),
        (
            "forecast data.csv --data data.csv --out out/next.csv",
            None,
            "not a saved forecaster",
        ),
        ("init oxigen", None, "Did you mean 'oxygen'?"),
        ("init oxygen --out run.yaml", None, "exists already"),
    ],
)
@pytest.mark.lowest
def test_bad_input_exits_2_with_one_message_and_changes_nothing(
    prequent, tmp_path, line, change, message
):
    (tmp_path / "out").mkdir()
    for name in ("scores.csv", "forecast.csv", "model.prequent", "run.json"):
        (tmp_path / "out" / name).write_text("earlier")
    (tmp_path / "run.yaml").write_text(RUN.replace(*change) if change else RUN)
    before = contents(tmp_path), contents(tmp_path / "out")
    code, out, err = prequent(line)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert (contents(tmp_path), contents(tmp_path / "out")) == before


def test_an_earlier_runs_model_is_set_aside_not_lost_or_passed_off(prequent, tmp_path):
    prequent("run run.yaml --out out")
    model = (tmp_path / "out/model.prequent").read_bytes()
    prequent("backtest run.yaml --out out")
    assert not {"model.prequent", "forecast.csv"} & set(contents(tmp_path / "out"))
    assert contents(tmp_path / "out/earlier")["model.prequent"] == model


def test_names_stay_text_in_the_terminal_and_in_a_spreadsheet(prequent, tmp_path):
    names = ["=1+1", "@x", "NA", "007", "[bold]"]
    panel(**dict.fromkeys(names, daily(weekly_wave(60) - 50))).to_csv("data.csv", index=False)
    (tmp_path / "run.yaml").write_text(
        RUN.replace("y}", "y, series: s}").replace("mine", "'-[/x]'")
    )
    assert "-[/x]" in prequent("run run.yaml --out out")[1]
    for name in ("backtest", "forecast", "series_scores"):
        table = pd.read_csv(f"out/{name}.csv", dtype={"series": str}, keep_default_na=False)
        assert set(table["series"]) == {"'=1+1", "'@x", "NA", "007", "[bold]"}
    assert "'-[/x]" in set(table["forecaster"])
    assert (pd.read_csv("out/forecast.csv")["forecast"] < 0).all()


def test_trials_are_written_beside_the_baseline(prequent, tmp_path):
    (tmp_path / "run.yaml").write_text(
        RUN.replace("decomposer: stl", "tune: {name: grid, space: {window: [2, 9]}}")
    )
    prequent("backtest run.yaml --out out")
    trials = pd.read_csv("out/trials.csv")
    assert trials["window"].tolist() == [2, 9]
    assert trials["value"][1] < trials["baseline"][1] < trials["value"][0]


@pytest.mark.parametrize(("extra", "code"), [("", 0), (", lookahead: [decomposition]", 1)])
def test_audit_exits_1_only_on_a_leak(prequent, tmp_path, extra, code):
    (tmp_path / "run.yaml").write_text(RUN.replace("stl}", f"stl{extra}}}"))
    assert prequent("audit run.yaml --out out")[0] == code
    assert pd.read_csv("out/audit.csv")["passed"].tolist() == [not code, True, not code]


def test_init_writes_a_commented_run_file(prequent, tmp_path):
    assert prequent("init carbon")[0] == 0
    assert "# Data: " in (tmp_path / "carbon.yaml").read_text(encoding="utf-8")


def test_several_files_are_several_series_when_fitting_and_forecasting(prequent):
    for name in "ab":
        daily(weekly_wave(40)).to_csv(f"{name}.csv", index=False)
    assert prequent("run a.csv b.csv --target y --horizon 1 --out out")[0] == 0
    assert prequent("forecast out/model.prequent --data a.csv --data b.csv --out next.csv")[0] == 0
    assert pd.read_csv("next.csv")["series"].tolist() == ["a", "b"]


def test_without_a_run_file_a_message_names_the_flag(prequent):
    pd.concat([daily([1.0] * 9), daily([2.0])]).to_csv("data.csv", index=False)
    code, _, err = prequent("run data.csv --target y --horizon 1")
    assert code == 2
    assert "--duplicates" in err
    assert "data.duplicates" not in err


def test_a_failing_report_costs_no_other_result_nor_an_earlier_model(
    prequent, tmp_path, monkeypatch
):
    prequent("run run.yaml --out out")
    before = contents(tmp_path / "out")
    monkeypatch.setattr("prequent_cli.running.render", lambda *_: 1 / 0)
    code, _, err = prequent("run run.yaml --out out")
    assert code == 1
    assert "The report is missing" in err
    assert contents(tmp_path / "out") == before
    assert set(before) - set(contents(tmp_path / "out/incomplete")) == {"report.html"}


def test_what_the_final_fit_chose_is_recorded(prequent, tmp_path):
    (tmp_path / "run.yaml").write_text(RUN.replace("{model: ridge, decomposer: stl}", "auto"))
    prequent("run run.yaml --out out")
    manifest = json.loads((tmp_path / "out/run.json").read_text())
    assert manifest["best"] == "mine"
    assert any("In the final fit" in note and "auto chose" in note for note in manifest["notes"])


def test_independent_is_a_flag_and_is_written_into_the_run_file(prequent, tmp_path):
    daily(weekly_wave(30)).to_csv("data.csv", index=False)
    assert prequent("run data.csv --target y --horizon 1 --independent --out out")[0] == 0
    assert "independent: true" in (tmp_path / "out/run.yaml").read_text()


def test_the_terminal_shows_the_fallback_where_it_stood_in(prequent, tmp_path):
    wave = daily(weekly_wave(200))
    panel(old=wave, new=wave[-4:]).to_csv("data.csv", index=False)
    (tmp_path / "run.yaml").write_text(APART)
    assert prequent("fit run.yaml --out m")[0] == 0
    out = prequent("forecast m --data data.csv --out next.csv")[1]
    rows = [line.split() for line in out.splitlines()]
    marks = {(row[0], row[-1]) for row in rows if row and row[0] in ("series", "old", "new")}
    assert marks == {("series", "fallback"), ("old", "False"), ("new", "True")}


def test_the_scores_count_the_fallback_where_it_stood_in(prequent, tmp_path):
    wave = daily(weekly_wave(200))
    panel(old=wave, new=wave[-6:]).to_csv("data.csv", index=False)
    (tmp_path / "run.yaml").write_text(APART)
    rows = [line.split() for line in prequent("backtest run.yaml --out out")[1].splitlines()]
    scores = pd.read_csv("out/scores.csv").set_index(["forecaster", "metric", "step"])
    count = scores["fallback"]["mine", "mae", "all"]
    assert count > 0
    assert rows[1][-1] == "fallback"
    assert next(row[-1] for row in rows if row[0] == "mine") == str(count)


@pytest.mark.parametrize(("line", "switch"), [("run --help", "--resume"), ("--help", "--version")])
def test_the_help_shows_no_value_for_a_switch(prequent, line, switch):
    code, out, _ = prequent(line)
    (row,) = (each for each in out.splitlines() if switch in each)
    assert code == 0
    assert "bool" not in row
