"""`--resume`, after real kills, and the folder that it reads."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tallied
from synthetic import daily, weekly_wave

RUN = """
data: {path: data.csv, target: y}
horizon: 2
levels: [80]
seeds: [0, 1]
backtest: {test: 30, refit: 3}
forecasters:
  plain: {model: {name: tallied, log: log}}
  tuned:
    model: {name: tallied, log: log}
    tune: {name: tpe, trials: 14, folds: 2, space: {model.span: {low: 1, high: 30}}}
"""
KEPT = Path("out/.prequent-files/run")


def contents(folder):
    """Every table, and `run.json` less its times and the libraries that happened to be imported."""
    described = json.loads(Path(folder, "run.json").read_text())
    del described["timings"], described["versions"]
    return {each.name: each.read_text() for each in Path(folder).glob("*.csv")}, described


def process(line):
    script = "from prequent_cli.main import main; main()"
    return subprocess.run(
        [sys.executable, "-c", script, *line.split(), "--workers", "1"],
        capture_output=True,
        text=True,
        timeout=300,
    )


def fits_of(line):
    Path("log").unlink(missing_ok=True)
    ended = process(line)
    assert ended.returncode == 0, ended.stderr
    return tallied.fits("log"), ended.stderr


def fits_kept():
    return sum(b"The span is" in each.read_bytes() for each in KEPT.rglob("*.zip"))


def killed(line, after):
    Path("log").unlink(missing_ok=True)
    Path("log.stop").write_text(str(after))
    assert process(line).returncode == -signal.SIGKILL


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    daily(weekly_wave()).to_csv("data.csv", index=False)
    Path("run.yaml").write_text(RUN)
    Path("short.yaml").write_text(RUN.split("  tuned")[0])
    shutil.copy(tallied.__file__, ".")
    Path("tallied.dist-info").mkdir()
    Path("tallied.dist-info/METADATA").write_text("Name: tallied\nVersion: 1\n")
    Path("tallied.dist-info/entry_points.txt").write_text("[prequent.models]\ntallied = tallied\n")


def test_a_run_killed_while_tuning_redoes_no_fit_and_writes_what_an_unbroken_one_does():
    whole, _ = fits_of("run run.yaml --out unbroken")
    killed("run run.yaml --out out", after=whole // 2)
    rest, said = fits_of("run run.yaml --out out --resume")
    assert 0 < rest <= whole - whole // 2
    assert "Reused" in said
    assert contents("out") == contents("unbroken")
    assert {"trials.csv", "losses.csv", "forecast.csv"} <= contents("out")[0].keys()
    assert not KEPT.exists()


def test_a_plugin_that_was_edited_or_upgraded_is_fitted_again():
    line = "backtest short.yaml --out out --resume"
    killed(line, after=5)
    assert fits_kept() == 5
    edits = [("tallied.py", "0.01", "0.025"), ("tallied.dist-info/METADATA", "1", "2")]
    for changes, (file, old, new) in enumerate(edits, 2):
        Path(file).write_text(Path(file).read_text().replace(old, new))
        killed(line, after=5)
        assert fits_kept() == changes * 5


@pytest.fixture
def failed(prequent, monkeypatch):
    """What a run that could not write its results has kept."""
    monkeypatch.setattr("prequent.engine.jobs._QUICK", 0)
    Path("run.yaml").write_text(RUN.split("  plain")[0] + "  a: ridge")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda file: os.close(-1))
        code, _, said = prequent("backtest run.yaml --out out")
    assert code == 1
    assert "run this again with --resume" in said
    return set(KEPT.rglob("*.zip"))


def test_another_run_that_does_not_resume_leaves_the_jobs_to_one_that_does(prequent, failed):
    code, _, said = prequent("backtest short.yaml --out out")
    assert (code, set(KEPT.rglob("*.zip"))) == (2, failed)
    Path("other.yaml").write_text(Path("run.yaml").read_text().replace("n: 2", "n: 3"))
    code, _, said = prequent("backtest other.yaml --out out")
    assert (code, set(KEPT.rglob("*.zip"))) == (0, failed)
    assert "add --resume" in said
    code, _, said = prequent("backtest run.yaml --out out --resume")
    assert f"Reused {len(failed)} finished jobs." in said
    assert (code, KEPT.exists()) == (0, False)


def test_the_same_run_started_afresh_reuses_nothing_and_leaves_nothing(prequent, failed):
    code, _, said = prequent("backtest run.yaml --out out")
    assert (code, "Reused" in said, KEPT.exists()) == (0, False, False)


def test_a_fit_resumes_too(prequent, monkeypatch):
    Path("run.yaml").write_text(RUN.split("  plain")[0] + "  a: ridge")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda file: os.close(-1))
        assert prequent("fit run.yaml --out model")[0] == 1
    code, _, said = prequent("fit run.yaml --out model --resume")
    assert (code, "Reused" in said) == (0, True)
    assert not list(Path(".prequent-files").glob("fit*"))


def test_a_refused_run_leaves_no_folder(prequent):
    assert prequent("run data.csv --target z --horizon 1 --out new/out --resume")[0] == 2
    assert not Path("new").exists()
