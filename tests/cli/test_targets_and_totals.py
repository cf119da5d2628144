"""Several targets, totals and a schedule, through the command line."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import prequent as library
from prequent.target_study import TargetStudy
from prequent_cli import flags, quick
from synthetic import daily, panel, weekly_wave

RUN = """\
data: {path: data.csv, target: [y, z], series: s, totals: [[]]}
horizon: 2
questions: {sum: {total: 2}}
forecasters: {mine: ridge}
"""


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.setattr(quick, "_CANDIDATES", ("ridge",))
    shops = {
        name: daily(weekly_wave(100, n), z=weekly_wave(100, n + 2)) for n, name in enumerate("ab")
    }
    panel(**shops).round({"y": 3, "z": 3}).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "run.yaml").write_text(RUN)
    return pd.read_csv(tmp_path / "data.csv")


def test_every_output_has_both_targets_and_the_saved_model_repeats_the_forecast(prequent):
    code, out, _ = prequent("run run.yaml --out out")
    assert code == 0
    assert [line[:8] for line in out.splitlines()[-2:]] == ["For 'y':", "For 'z':"]
    tables = {path.stem: pd.read_csv(path) for path in Path("out").glob("*.csv")}
    assert tables.keys() == {
        *("backtest", "backtest_answers", "scores", "series_scores", "level_scores"),
        *("comparisons", "forecast", "answers"),
    }
    for table in tables.values():
        assert (table.columns[0], set(table["target"])) == ("target", {"y", "z"})
    assert json.loads(Path("out/run.json").read_text())["best"].keys() == {"y", "z"}
    assert library.load_result("out").by_target.keys() == {"y", "z"}
    for _ in range(2):
        assert prequent("forecast out --data data.csv --out next/forecast.csv")[0] == 0
    for name in ("forecast.csv", "answers.csv"):
        assert Path("next", name).read_text() == Path("out", name).read_text()
    assert prequent("backtest run.yaml --out out")[0] == 0


def test_a_forecaster_can_be_named_for_each_target(prequent):
    code, _, err = prequent("fit run.yaml --forecaster y=mine --out m")
    assert (code, "--forecaster z=NAME" in err) == (2, True)
    assert prequent("fit run.yaml --forecaster y=mine --forecaster naive --out m")[0] == 0
    forecast = pd.read_csv(io.StringIO(prequent("forecast m --data data.csv")[1]))
    assert forecast.groupby("target")["forecaster"].first().to_dict() == {"y": "mine", "z": "naive"}


def test_the_audit_reports_on_each_target(prequent):
    Path("run.yaml").write_text(
        "data: {path: data.csv, target: [y, z], series: s}\nhorizon: 1\n"
        "forecasters: {peeks: {model: ridge, lookahead: inputs}}\n"
    )
    code, out, _ = prequent("audit run.yaml --out out")
    assert code == 1
    assert {"y: peeks", "z: peeks", "Look-ahead found in 'peeks'."} <= set(out.splitlines())
    failed = pd.read_csv("out/audit.csv").query("check == 'no look-ahead' and not passed")
    assert list(failed["target"]) == ["y", "z"]


def test_flags_state_the_schedule_the_totals_and_the_holidays(prequent):
    code, out, err = prequent(
        "run data.csv --target y --horizon 2 --gap 3 --issue Mon --series s --totals * "
        "--holidays DE --out out"
    )
    assert code == 0
    assert "The holidays of DE" in err
    tested = pd.read_csv("out/backtest.csv", parse_dates=["origin"])
    assert (set(tested["step"]), set(tested["origin"].dt.day_name())) == ({4, 5}, {"Monday"})
    forecast = pd.read_csv("out/forecast.csv").pivot(index="time", columns="series")["forecast"]
    assert list(forecast.index) == ["2020-04-10", "2020-04-11"]
    assert list(forecast["*"]) == pytest.approx(list(forecast["a"] + forecast["b"]))
    best = json.loads(Path("out/run.json").read_text())["best"]
    total = tested.query("forecaster == @best and series == '*'")
    misses = (total["actual"] - total["forecast"]).abs()
    scores = pd.read_csv("out/level_scores.csv").set_index(["forecaster", "level", "metric"])
    assert scores["value"][best, "total", "mae"] == pytest.approx(misses.mean())
    shown = next(line.split() for line in out.splitlines() if line.startswith("total "))
    assert float(shown[2]) == pytest.approx(100 * misses.sum() / total["actual"].sum(), rel=1e-3)
    assert prequent("backtest out/run.yaml --out again")[0] == 0
    assert Path("again/scores.csv").read_text() == Path("out/scores.csv").read_text()


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--issue noon", "--issue: "),
        ("--gap -1", "--gap: "),
        ("--totals shop", "--totals: 'shop' is not under"),
        ("--totals [[s]", "--totals: Give columns"),
        ("--holidays Atlantis", "--holidays: "),
        ("--target w", "--target: "),
    ],
)
def test_a_mistake_in_a_flag_is_laid_at_that_flag(prequent, flag, message):
    code, _, err = prequent(f"run data.csv --target y --horizon 2 --series s {flag}")
    assert (code, message in err) == (2, True)


def test_totals_can_be_written_by_column_or_as_in_a_run_file():
    by_column = flags.totals(["*", "store", "store,007"], ["store", "007", "item"])
    assert by_column == flags.totals(["[[], [store], [store, 007]]"], [])
    assert by_column == [[], ["store"], ["store", "007"]]


def test_mostly_zero_data_is_not_ranked_by_absolute_error(prequent):
    daily(np.random.default_rng(0).poisson(0.3, 200)).to_csv("data.csv", index=False)
    assert prequent("run data.csv --target y --horizon 2 --out out")[1].startswith("rmsse over")


def test_a_refused_code_can_be_declared_without_a_new_fit(prequent, frame):
    assert prequent("fit run.yaml --out m")[0] == 0
    for name, value in {"coded": -9999, "blank": np.nan}.items():
        frame.loc[98, "z"] = value
        frame.to_csv(f"{name}.csv", index=False)
    code, _, err = prequent("forecast m --data coded.csv")
    assert (code, "Add -9999" in err, "`--missing`" in err) == (2, True, True)
    blank = prequent("forecast m --data blank.csv")[1]
    assert prequent("forecast m --data coded.csv --missing -9999")[:2] == (0, blank)
    code, out, _ = prequent("forecast m --data coded.csv --missing []")
    assert (code, out != blank) == (0, True)


def test_a_target_that_fails_costs_nothing_of_the_other(prequent, monkeypatch):
    running = TargetStudy._running

    def failing(study, *arguments):
        if study.run.data.target == "y":
            raise library.PluginError("It broke.")
        return running(study, *arguments)

    monkeypatch.setattr(TargetStudy, "_running", failing)
    code, _, err = prequent("run run.yaml --out out")
    assert (code, "For 'y': It broke." in err) == (1, True)
    assert set(pd.read_csv("out/forecast.csv")["target"]) == {"z"}
    assert "<b>y</b> has no result. It broke." in Path("out/report.html").read_text()
    assert prequent("fit run.yaml --out m")[0] == 1
    assert not Path("m").exists()
    assert set(library.load("m-incomplete").forecast("data.csv")["target"]) == {"z"}


def test_a_run_that_lacks_the_future_of_a_known_column_points_to_backtest(prequent):
    Path("run.yaml").write_text(RUN.replace("[y, z]", "y, known: [z]"))
    code, _, err = prequent("run run.yaml")
    assert code == 2
    assert "'z' has no value" in err
    assert "`prequent backtest`" in err
    assert prequent("backtest run.yaml")[0] == 0
