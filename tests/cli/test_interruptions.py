"""Runs that end badly, as real processes."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from synthetic import daily, weekly_wave

RUN = "data: {path: data.csv, target: y}\nhorizon: 2\nforecasters: {a: ridge, b: MODEL}"
PLUGINS = """
import os, signal, sys, time, prequent, pydantic

class Fails(prequent.HistoryModel):
    def predict(self, state, histories):
        raise RuntimeError("out of luck")

class Hangs(prequent.HistoryModel):
    sends: str = "SIGINT"

    def predict(self, *_):
        os.kill(os.getpid(), signal.Signals[self.sends])
        time.sleep(600)

    fit = predict

class Quits(Fails):
    @pydantic.model_validator(mode="after")
    def leave(self):
        sys.exit(0)

@prequent.hookimpl
def prequent_models():
    return {"fails": Fails, "hangs": Hangs, "quits": Quits}
"""
SIGNALLED = """
import os, signal, prequent
owner, name, left = {}, {!r}, [{}]
call = getattr(owner, name)
def signal_then_call(*arguments):
    left[0] -= "/jobs/" not in str(arguments)
    if left[0] == 0:
        os.kill(os.getpid(), signal.{})
    return call(*arguments)
setattr(owner, name, signal_then_call)
"""
TERMINATED = "{name: hangs, sends: SIGTERM}"


def signalled(function, call, sent):
    """Code that sends a signal to the process at the given call of a function."""
    return SIGNALLED.format(*function.rsplit(".", 1), call, sent)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    daily(weekly_wave()).to_csv("data.csv", index=False)
    Path("good.yaml").write_text(RUN.replace("MODEL", "naive").replace("n: 2", "n: 3"))
    Path("troubles.py").write_text(PLUGINS)
    package = Path("troubles-1.dist-info")
    package.mkdir()
    (package / "METADATA").write_text("Name: troubles\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[prequent.models]\nfails = troubles\nhangs = troubles\nquits = troubles\n"
    )

    def run(model, prelude="", line="run run.yaml --out out --workers 1"):
        Path("run.yaml").write_text(RUN.replace("MODEL", f"{{model: {model}}}"))
        script = f"{prelude}\nfrom prequent_cli.main import main; main()"
        ended = subprocess.run(
            [sys.executable, "-c", script, *line.split()],
            env={**os.environ, "PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert "Traceback" not in ended.stderr
        return ended

    return run


@pytest.mark.parametrize(
    ("model", "reason"),
    [("fails", "out of luck"), ("hangs", "cancelled"), (TERMINATED, "cancelled")],
)
def test_a_failure_or_a_signal_keeps_what_was_finished_and_exits_1(run, model, reason):
    ended = run(model)
    assert ended.returncode == 1
    assert "b: " in ended.stderr.splitlines()[-1]
    assert set(pd.read_csv("out/scores.csv")["forecaster"]) == {"naive", "seasonal_naive", "a"}
    manifest = json.loads(Path("out/run.json").read_text())
    assert not manifest["complete"]
    assert reason in manifest["failures"]["b"]


def test_two_failed_runs_leave_the_good_one_in_place(run, prequent):
    prequent("run good.yaml --out out")
    good = contents("out")
    assert [run("fails").returncode for _ in range(2)] == [1, 1]
    assert contents("out") == good
    assert "a" in set(pd.read_csv("out/incomplete/scores.csv")["forecaster"])


@pytest.mark.parametrize("line", ["fit run.yaml --forecaster b", "audit run.yaml"])
def test_sigterm_ends_any_command_with_a_message(run, line):
    ended = run(TERMINATED, line=line)
    assert ended.returncode == 1
    assert "cancelled" in ended.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("function", "call", "sent", "complete"),
    [
        ("prequent.Study.fit", 1, "SIGTERM", False),
        ("os.fsync", 2, "SIGINT", True),
        ("os.replace", 5, "SIGTERM", True),
    ],
)
def test_a_signal_after_the_backtest_does_not_cost_it(run, function, call, sent, complete):
    ended = run("naive", signalled(function, call, sent))
    assert ended.returncode == 1
    assert "with skill against" in ended.stdout
    manifest = json.loads(Path("out/run.json").read_text())
    assert manifest["complete"] is complete
    assert {*manifest["files"], "run.json"} == contents("out").keys()


@pytest.mark.parametrize("line", ["run run.yaml", "check model quits"])
def test_a_plugin_cannot_end_the_command_as_a_success(run, line):
    ended = run("quits", line=line)
    assert ended.returncode != 0
    assert "exit" in (ended.stdout + ended.stderr).lower()


@pytest.mark.parametrize(
    ("function", "call"), [("os.fsync", 3), ("os.replace", 6), ("os.replace", 13)]
)
def test_what_a_killed_run_left_is_never_a_mix_and_the_next_command_undoes_it(
    run, prequent, function, call
):
    prequent("run good.yaml --out out")
    good, paths = contents("out"), sorted(Path("out").rglob("*"))
    assert run("naive", signalled(function, call, "SIGKILL")).returncode == -signal.SIGKILL
    left = contents("out")
    assert len({content == good.get(name) for name, content in left.items()}) == 1
    assert left == good or "run.json" not in left
    prequent("fit good.yaml --forecaster a --out out/spare")
    Path("out/spare").unlink()
    assert contents("out") == good
    shutil.rmtree("out/.prequent-files/run")
    assert sorted(Path("out").rglob("*")) == paths


def test_a_file_that_a_killed_save_left_half_written_is_cleared(run, prequent):
    Path("out").mkdir()
    Path("out/.0123456789ab.partial").write_text("forecaster,")
    Path("out/.mine.partial").write_text("mine")
    prequent("backtest good.yaml --out out")
    assert [path.name for path in Path("out").glob(".*.partial")] == [".mine.partial"]
