"""A grid with seeds from the command line, and `prequent table`."""

from pathlib import Path

import pandas as pd
import pytest

from prequent import backtest, load_result
from prequent_report import score_table
from synthetic import daily, run_of, weekly_wave

RUN = """\
data: {path: data.csv, time: t, target: y}
horizon: 2
backtest: {test: 50}
seeds: [1, 2]
metrics: [mae, r2, me]
forecasters:
  g:
    vary:
      model: [ridge, {name: sklearn, estimator: ExtraTreeRegressor}]
      decomposer: [null, stl]
      lookahead: [null, decomposition]
"""
TREE = "sklearn(estimator=ExtraTreeRegressor)"


@pytest.fixture(autouse=True)
def _run_file(tmp_path):
    daily(weekly_wave(200), z=weekly_wave(200, 1)).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "run.yaml").write_text(RUN)


def test_a_run_shows_spreads_and_what_each_key_contributes(prequent):
    code, out, _ = prequent("run run.yaml --out out")
    assert code == 0
    assert "spread" in out
    scores = pd.read_csv("out/scores.csv").query("step == 'all' and metric == 'mae'")
    value, spread = (scores.set_index("forecaster")[each] for each in ("value", "spread"))
    assert spread[f"g[{TREE},stl,none]"] > 0 == spread["g[ridge,stl,none]"]

    effects = pd.read_csv("out/grid_effects.csv").set_index(["key", "setting", "lookahead"])
    plain, split, peeking = (
        value[[f"g[{model},{rest}]" for model in ("ridge", TREE)]].to_numpy()
        for rest in ("none,none", "stl,none", "stl,decomposition")
    )
    honest = effects.loc["decomposer", "stl", False]
    assert [honest["value"], honest["change"], honest["better"], honest["pairs"]] == pytest.approx(
        [split.mean(), split.mean() / plain.mean() - 1, (split < plain).sum(), 2]
    )
    assert effects.loc[("decomposer", "stl", True), "value"] == pytest.approx(peeking.mean())
    assert effects.loc[("lookahead", "decomposition", True), "pairs"] == 4

    assert not pd.read_csv("out/confidence_set.csv")["forecaster"].str.contains("decompos").any()
    page = Path("out/report.html").read_text()
    assert "What each varied key contributes" in page
    assert "The model confidence set holds" in page
    best = load_result("out").best
    assert prequent(f"fit run.yaml --forecaster {best} --out m")[0] == 0
    assert prequent("forecast m --data data.csv")[1] == Path("out/forecast.csv").read_text()


def test_the_audit_takes_each_cell_apart(prequent):
    Path("run.yaml").write_text(RUN.replace("[ridge, {name: sk", "[ridge] #"))
    assert prequent("audit run.yaml --out out")[0] == 1
    checks = pd.read_csv("out/audit.csv").query("check == 'no look-ahead'")
    assert len(checks) == 4
    assert checks.query("not passed")["forecaster"].tolist() == ["g[ridge,stl,decomposition]"]


def test_a_table_joins_runs_and_targets_and_bolds_the_best_honest_score(prequent):
    Path("two.yaml").write_text(
        RUN[: RUN.index("seeds")].replace("y}", "[y, z]}") + "forecasters: {r: ridge}"
    )
    assert prequent("backtest run.yaml --out a/out")[0] == 0
    assert prequent("backtest two.yaml --out b/out")[0] == 0
    code, out, _ = prequent("table a/out b/out --format markdown")
    head, _, *rows = (line[2:-2].split(" | ") for line in out.splitlines() if line[:1] == "|")
    assert (code, head) == (0, ["Forecaster", "a/out: MAE", "b/out, y: MAE", "b/out, z: MAE"])
    cells, result = {name: rest for name, *rest in rows}, load_result("a/out")
    assert cells[result.best] == [f"**{result.score(result.best):#.4g}**", "--", "--"]
    assert [name for name, each in cells.items() if "**" in each[0]] == [result.best]
    assert min(map(result.score, result.lookahead)) < result.score(result.best)
    assert {name[:-1] for name in cells if name.endswith("†")} == set(result.lookahead)
    assert {name for name, each in cells.items() if "±" in each[0]} == {
        name + "†" * (name in result.lookahead) for name in result.repeated
    }

    latex = prequent("table a/out --format latex --metric r2 --metric me")[1]
    scores = result.scores.query("step == 'all' and metric == 'r2' and not lookahead")
    assert latex.count(r"\textbf") == 1
    assert rf"\textbf{{{scores['value'].max():#.4g}}}" in latex

    for bad, problem in [("a", "holds no result"), ("a/out --metric mse", "no metric 'mse'")]:
        code, out, err = prequent(f"table {bad}")
        assert (code, out) == (2, "")
        assert problem in err
    assert prequent("table a/out --format tex")[0] == 2


def test_names_stay_text_in_both_markups():
    name = "[a]_1 & 5% $x^2$ \\input{b} |\n*c* <i> [d](e) #~"
    result = backtest(run_of(forecasters={name: "ridge"}), daily(weekly_wave()))
    assert (
        r"{[}a{]}\_1 \& 5\% \$x\textasciicircum{}2\$ \textbackslash{}input\{b\} \textbar{} "
        r"{*}c{*} \textless{}i\textgreater{} {[}d{]}(e) \#\textasciitilde{} & "
    ) in score_table({"run_1": result}, "latex")
    assert r"run\_1: MAE" in score_table({"run_1": result}, "latex")
    assert (
        r"| [a]\_1 &amp; 5% \$x^2\$ \\input{b} \| \*c\* &lt;i&gt; [d]\(e) #\~ | "
    ) in score_table({"run": result})


def test_greek_letters_and_hyphens_survive_plain_latex():
    result = backtest(run_of(forecasters={"λ≤ω--ΔO₂": "ridge"}), daily(weekly_wave()))
    shown = r"$\lambda$$\leq$$\omega$-{}-$\Delta$O$_2$ & "
    assert shown in score_table({"run": result}, "latex")
