"""Quantiles, answers and chances, through the commands."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from prequent import Fitted, Question
from prequent_cli.summary import show_answers, show_forecast
from synthetic import daily, weekly_wave

PLAIN = "data: {path: data.csv, target: y}\nhorizon: 3\nforecasters: {mine: ridge}\n"
ASKING = PLAIN + "quantiles: [0.1, 0.9]\nquestions: {stock: {total: 3}, low: {below: 19}}\n"


@pytest.fixture(autouse=True)
def _run_files(tmp_path):
    daily(weekly_wave(100)).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "plain.yaml").write_text(PLAIN)
    (tmp_path / "asking.yaml").write_text(ASKING)


@pytest.fixture
def _model(prequent):
    assert prequent("fit asking.yaml --out model")[0] == 0


@pytest.fixture
def _quick(monkeypatch):
    monkeypatch.setattr("prequent_cli.quick._CANDIDATES", ("ridge",))


def header(path):
    return Path(path).read_text().partition("\n")[0]


def test_run_writes_and_shows_answers_and_the_saved_forecaster_repeats_them(prequent):
    code, out, _ = prequent("run asking.yaml --out out")
    assert code == 0
    assert header("out/answers.csv") == "forecaster,series,question,forecast,q0.1,q0.9,fallback"
    assert header("out/backtest_answers.csv") == (
        "forecaster,series,origin,question,actual,forecast,q0.1,q0.9,lookahead,fallback"
    )
    total, chance = pd.read_csv("out/answers.csv")["forecast"]
    assert re.search(rf"stock \(total 3\) +{total:.2f} .*\nlow \(below 19\) +{chance:.1%} *\n", out)

    code, out, err = prequent("forecast out --data data.csv")
    assert (code, out) == (0, Path("out/forecast.csv").read_text())
    assert f"{chance:.1%}" in err
    for _ in range(2):
        assert prequent("forecast out --data data.csv --out next/week.csv")[0] == 0
    assert Path("next/answers.csv").read_text() == Path("out/answers.csv").read_text()

    code, _, err = prequent("forecast out --data data.csv --out out/week.csv")
    assert code == 2
    assert "belongs to the run in that folder" in err
    assert prequent("forecast out --data data.csv --out out/forecast.csv")[0] == 0


def test_answers_that_a_later_run_does_not_give_move_to_earlier(prequent):
    prequent("run asking.yaml --out out")
    assert prequent("backtest asking.yaml --out out")[0] == 0
    assert [path.name for path in Path("out").glob("*answers.csv")] == ["backtest_answers.csv"]
    assert prequent("backtest plain.yaml --out out")[0] == 0
    assert not list(Path("out").glob("*answers.csv"))
    assert len(list(Path("out/earlier").glob("*answers.csv"))) == 2


@pytest.mark.usefixtures("_model")
@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("run asking.yaml --out .", "answers.csv"),
        ("backtest asking.yaml --out .", "backtest_answers.csv"),
        ("forecast model --data data.csv --out next.csv", "answers.csv"),
    ],
)
def test_the_users_own_answers_are_refused_and_nothing_is_written(prequent, line, name):
    Path(name).write_text("mine\n")
    before = sorted(Path().iterdir())
    code, _, err = prequent(line)
    assert code == 2
    assert f"{name} was not written by this command" in err
    assert (sorted(Path().iterdir()), Path(name).read_text()) == (before, "mine\n")


def test_a_run_without_questions_has_no_quarrel_with_the_users_answers(prequent):
    Path("answers.csv").write_text("mine\n")
    assert prequent("run plain.yaml --out .")[0] == 0
    assert Path("answers.csv").read_text() == "mine\n"


@pytest.mark.usefixtures("_model")
def test_a_forecast_cannot_take_the_name_of_its_answers(prequent):
    code, _, err = prequent("forecast model --data data.csv --out answers.csv")
    assert code == 2
    assert "another name" in err


@pytest.mark.usefixtures("_model")
def test_a_forecast_and_its_answers_step_aside_together(prequent, monkeypatch):
    answers = Fitted.answers

    def meanwhile(*arguments):
        Path("answers.csv").write_text("mine\n")
        return answers(*arguments)

    monkeypatch.setattr(Fitted, "answers", meanwhile)
    assert prequent("forecast model --data data.csv --out next.csv")[0] == 1
    written = {path.name for path in Path().glob("*.csv")} - {"data.csv", "answers.csv"}
    assert written == {"next-2.csv", "answers-2.csv"}
    assert Path("answers.csv").read_text() == "mine\n"


def test_fit_does_not_replace_a_saved_result(prequent):
    prequent("backtest plain.yaml --out out")
    before = Path("out/result.prequent").read_bytes()
    assert prequent("fit plain.yaml --out out/result.prequent")[0] == 2
    assert Path("out/result.prequent").read_bytes() == before


@pytest.mark.usefixtures("_quick")
def test_flags_give_quantiles_within_a_range(prequent):
    flags = "--range ,19.5 --quantiles 0.05,0.95 --quantiles 0.5"
    assert prequent(f"run data.csv --target y --horizon 7 {flags} --out out")[0] == 0
    run = json.loads(Path("out/run.json").read_text())["run"]
    assert (run["data"]["range"], run["quantiles"]) == ([None, 19.5], [0.05, 0.5, 0.95])
    assert pd.read_csv("out/forecast.csv")["q0.95"].max() == 19.5


@pytest.mark.parametrize(
    "flags",
    [
        *("--range 0", "--range 5,1", "--range low,null", "--quantiles 95", "--quantiles 0.1,"),
        "--quantiles 0.5 --predict direction",
    ],
)
def test_a_bad_range_or_quantile_is_refused_by_its_flag(prequent, flags):
    code, _, err = prequent(f"run data.csv --target y --horizon 3 {flags}")
    assert code == 2
    assert err.startswith(f"Error: {flags.split()[0]}: ")


@pytest.mark.usefixtures("_quick")
def test_a_direction_is_scored_on_its_probability_and_its_forecast_can_be_renewed(prequent):
    assert prequent("run data.csv --target y --horizon 1 --predict direction --out out")[0] == 0
    assert "brier" in set(pd.read_csv("out/scores.csv")["metric"])
    assert header("out/forecast.csv").endswith("forecast,probability,fallback")
    assert prequent("forecast out --data data.csv --out out/forecast.csv")[0] == 0


def test_many_quantiles_are_thinned_to_fit_a_terminal(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "80")
    spread = {f"q{each:g}": 1000 + 100 * each for each in np.arange(1, 20) / 20}
    row = {"forecaster": "f", "series": "y", "step": 1, "time": pd.Timestamp("2024-01-01 12:30")}
    show_forecast(pd.DataFrame([{**row, "forecast": 1050.5, **spread, "fallback": False}]))
    title, head, _, values = re.sub(r"\x1b\[\d*m", "", capsys.readouterr().out).strip().split("\n")
    shown = head.split()[3:]
    assert title == f"Forecast by f ({len(shown)} of 19 quantiles)"
    assert (shown[0], shown[-1], values.split()[-1]) == ("q0.05", "q0.95", "1,095")
    assert 70 < len(values) <= 80


def test_chances_alone_are_shown_without_empty_quantiles():
    row = {"forecaster": "f", "series": "y", "question": "low", "forecast": 0.25, "q0.9": np.nan}
    answers = pd.DataFrame([{**row, "fallback": False}])
    show_answers(answers, [Question("low", "below", 3)], out := io.StringIO())
    _, head, _, values = out.getvalue().strip().split("\n")
    assert (head.split(), values.split()[-1]) == (["question", "forecast"], "25.0%")
