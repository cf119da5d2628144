"""Runs that end badly, as real processes."""

import json
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest

from synthetic import daily, weekly_wave

PLUGINS = """
import os, signal, time, prequent

class Fails(prequent.HistoryModel):
    def predict(self, state, histories):
        raise RuntimeError("out of luck")

class Hangs(prequent.HistoryModel):
    def predict(self, state, histories):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(600)

@prequent.hookimpl
def prequent_models():
    return {"fails": Fails, "hangs": Hangs}
"""
KILLED_WHILE_WRITING = """
import os, signal, pyarrow.csv
write = pyarrow.csv.write_csv
def write_then_die(table, *others):
    write(table, *others)
    if "skill" in table.column_names:
        os.kill(os.getpid(), signal.SIGKILL)
pyarrow.csv.write_csv = write_then_die
"""


@pytest.fixture
def run(tmp_path):
    daily(weekly_wave()).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "troubles.py").write_text(PLUGINS)
    package = tmp_path / "troubles-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: troubles\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[prequent.models]\nfails = troubles\nhangs = troubles\n"
    )

    def run(model, prelude=""):
        (tmp_path / "run.yaml").write_text(
            "data: {path: data.csv, target: y}\nhorizon: 2\n"
            f"forecasters: {{a: ridge, b: {model}}}"
        )
        script = f"{prelude}\nfrom prequent_cli.main import main; main()"
        return subprocess.run(
            [sys.executable, "-c", script, "run", "run.yaml", "--out", "out", "--workers", "1"],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
            timeout=300,
        )

    return run


@pytest.mark.parametrize(("model", "reason"), [("fails", "out of luck"), ("hangs", "cancelled")])
def test_a_failure_or_ctrl_c_keeps_what_was_finished_and_exits_1(run, tmp_path, model, reason):
    ended = run(model)
    assert ended.returncode == 1
    assert "b: " in ended.stderr.splitlines()[-1]
    assert "Traceback" not in ended.stderr
    assert set(pd.read_csv(tmp_path / "out/scores.csv")["forecaster"]) == {
        "naive",
        "seasonal_naive",
        "a",
    }
    manifest = json.loads((tmp_path / "out/run.json").read_text())
    assert not manifest["complete"]
    assert reason in manifest["failures"]["b"]


def test_a_run_killed_while_writing_leaves_nothing_that_reads_as_a_result(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/scores.csv").write_text("earlier")
    assert run("naive", KILLED_WHILE_WRITING).returncode == -signal.SIGKILL
    left = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert len(left) > 1
    assert {name: text for name, text in left.items() if not name.endswith(".partial")} == {
        "scores.csv": "earlier"
    }
