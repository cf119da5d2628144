import contextlib
import json
import math
import os
import socket
import subprocess
import sys
import threading
import uuid
from pathlib import Path

import mlflow
import pandas as pd
import pytest

import prequent
import prequent_verify
from prequent import CancelledError, IncompleteError, InputError
from prequent_cli.main import main
from prequent_observers import tracker
from prequent_verify.conformance import check_plugin
from synthetic import daily, notes, registry_with, run_of, weekly_wave

pytestmark = pytest.mark.xdist_group("mlflow")

FRAME = daily(weekly_wave(60), z=weekly_wave(60, seed=1))


def tracked(forecaster="ridge", **keys):
    return run_of(forecaster, observers=["mlflow"], **keys)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    # The store keeps its files under the folder in which it is first opened.
    with contextlib.chdir(folder):
        return mlflow.MlflowClient(f"sqlite:///{folder}/mlflow.db")


@pytest.fixture
def runs(client, tmp_path, monkeypatch):
    """Gives the runs of an experiment that does not exist yet, the oldest first."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(tracker, "PATIENCE", 60)  # The machine may be busy.
    os.environ["MLFLOW_TRACKING_URI"] = client.tracking_uri
    os.environ["MLFLOW_EXPERIMENT_NAME"] = name = uuid.uuid4().hex

    def found():
        experiment = client.get_experiment_by_name(name)
        return client.search_runs([experiment.experiment_id])[::-1] if experiment else []

    return found


@pytest.fixture
def undrawn(monkeypatch):
    """For the tests that do not read the report, which takes most of the time."""
    monkeypatch.setattr("prequent_report.render", lambda result: "")


def files(run):
    folder = Path(mlflow.artifacts.download_artifacts(run_id=run.info.run_id, dst_path="got"))
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def command(monkeypatch, line, run):
    FRAME.to_csv("data.csv", index=False)
    Path("run.yaml").write_text(run.to_yaml())
    monkeypatch.setattr(sys, "argv", ["prequent", *line.split()])
    with pytest.raises(SystemExit) as ended:
        main()
    return ended.value.code


@pytest.mark.lowest
@pytest.mark.newest
def test_one_command_is_one_run_with_options_scores_report_and_model(runs, monkeypatch, tmp_path):
    grid = {"model": "ridge", "vary": {"window": [7], "strategy": ["mimo", "direct"]}}
    run = tracked(forecasters={"grid": grid}, data={"path": "data.csv"})
    assert command(monkeypatch, "run run.yaml --out out", run) == 0
    (logged,) = runs()
    assert logged.info.status == "FINISHED"
    params = logged.data.params
    assert (params["horizon"], params["forecasters.grid.model"]) == ("3", "ridge")
    assert params["data.path"] == "data.csv"
    assert str(tmp_path) not in str(logged.data)
    scores = pd.read_csv("out/scores.csv").query("step == 'all'").set_index("forecaster")["value"]
    assert len(logged.data.metrics) == len(scores)
    assert logged.data.metrics["grid_7_mimo/mae"] == pytest.approx(scores["grid[7,mimo]"])
    assert logged.data.tags["best"] == json.loads(Path("out/run.json").read_text())["best"]
    kept = files(logged)
    assert kept.keys() == {"report.html", "model.prequent"}
    assert kept["report.html"] == Path("out/report.html").read_bytes()
    again = prequent.load("got/model.prequent").forecast(FRAME)["forecast"]
    assert again.tolist() == pytest.approx(pd.read_csv("out/forecast.csv")["forecast"].tolist())


def test_several_targets_share_one_run_and_one_model(runs, monkeypatch):
    monkeypatch.setattr("prequent_cli.running.render", lambda *given: "")
    run = tracked(data={"path": "data.csv", "target": ["y", "z"]})
    assert command(monkeypatch, "run run.yaml --out out", run) == 0
    (logged,) = runs()
    assert logged.data.params["data.target"] == '["y", "z"]'
    scores = pd.read_csv("out/scores.csv").query("step == 'all' and forecaster == 'f'")
    found = [logged.data.metrics[f"{target}/f/mae"] for target in "yz"]
    assert found == pytest.approx(scores["value"].tolist())
    assert {"y/best", "z/best"} < logged.data.tags.keys()
    assert "model.prequent" in files(logged)
    assert list(prequent.load("got/model.prequent").by_target) == ["y", "z"]


def test_from_python_a_backtest_logs_its_report_and_a_fit_its_model(runs):
    result, fitted = prequent.backtest(tracked(), FRAME), prequent.fit(tracked(), FRAME)
    backtested, fit = runs()
    assert backtested.data.metrics["f/mae"] == result.score("f")
    assert prequent_verify.judge(result).sentence[:20].encode() in files(backtested)["report.html"]
    assert (fit.data.metrics, fit.data.tags["fitted"]) == ({}, "f")
    assert fit.data.params == backtested.data.params
    assert "model.prequent" in files(fit)
    assert prequent.load("got/model.prequent").forecast(FRAME).equals(fitted.forecast(FRAME))


def test_odd_names_undefined_scores_and_long_values_are_all_logged(runs, undrawn):
    names = ["a[1]", "a(1)", "../..", "é" * 300, "é" * 301, *map(str, range(12))]
    keys = {"data": {"missing": [f"code {n}" for n in range(1000)]}, "metrics": ["mae", "mape"]}
    forecasters = {name: {"model": "ridge", "window": n + 1} for n, name in enumerate(names)}
    frame = FRAME.assign(y=FRAME["y"].where(FRAME.index < 40, 0))
    result = prequent.backtest(tracked(forecasters=forecasters, **keys), frame)
    (logged,) = runs()
    assert "observer" not in notes(result)
    maes = [value for value in logged.data.metrics.values() if not math.isnan(value)]
    assert sorted(maes) == sorted(map(result.score, result.outcomes))
    assert math.isnan(logged.data.metrics["naive/mape"])
    assert {logged.data.metrics[key] for key in ("a_1/mae", "a_1/mae-2")} == {
        *map(result.score, names[:2])
    }
    assert logged.data.params["forecasters.11.window"] == str(len(names))
    assert logged.data.params["data.missing"].startswith('["code 0", "code 1"')


def test_a_failed_run_is_marked_so_and_keeps_the_other_scores(runs, undrawn):
    class Broken(prequent.HistoryModel):
        source: str
        password: str

        def predict(self, state, histories):
            raise ValueError(f"cannot reach {self.source}")

    model = {"name": "broken", "source": "db://ann:hunter2@host/x?k=hunter2", "password": "hunter2"}
    with pytest.raises(IncompleteError):
        prequent.backtest(tracked({"model": model}), FRAME, registry=registry_with(broken=Broken))
    (logged,) = runs()
    assert logged.info.status == "FAILED"
    assert logged.data.metrics.keys() == {"naive/mae", "seasonal_naive/mae"}
    assert "cannot reach db://host" in logged.data.tags["error"]
    assert "hunter2" not in str(logged.data)


def test_a_cancelled_run_is_marked_as_killed(runs):
    cancel = threading.Event()
    with pytest.raises(CancelledError):
        prequent.backtest(tracked(), FRAME, cancel=cancel, on_event=lambda event: cancel.set())
    assert [each.info.status for each in runs()] == ["KILLED"]


def test_the_hosts_active_run_stays_active_and_becomes_the_parent(runs):
    with mlflow.start_run() as active:
        mlflow.log_param("horizon", "the host's own")
        prequent.fit(tracked(), FRAME)
        assert mlflow.active_run().info.run_id == active.info.run_id
        parent, child = runs()
    assert (parent.info.status, child.info.status) == ("RUNNING", "FINISHED")
    assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert parent.data.params == {"horizon": "the host's own"}


def test_an_experiment_set_in_python_comes_before_the_environments(runs, client, monkeypatch):
    monkeypatch.setattr(
        "mlflow.tracking.fluent._active_experiment_id", None
    )  # Put back afterwards.
    chosen = mlflow.set_experiment(uuid.uuid4().hex)
    prequent.fit(tracked(), FRAME)
    assert len(client.search_runs([chosen.experiment_id])) == 1
    assert runs() == []


def test_a_refused_run_and_an_audit_log_nothing(runs):
    with pytest.raises(InputError, match="window"):
        prequent.backtest(tracked({"model": "ridge", "window": 500}), FRAME)
    assert prequent_verify.audit(tracked(), FRAME, cuts=1).leaking == []
    assert runs() == []


def test_files_that_the_store_refuses_cost_no_model(runs, client, tmp_path):
    (blocked := tmp_path / "file").touch()
    client.create_experiment(os.environ["MLFLOW_EXPERIMENT_NAME"], blocked.as_uri())
    fitted = prequent.fit(tracked(), FRAME)
    assert "The observer 'mlflow' failed at the end of the run" in notes(fitted)
    assert len(fitted.forecast()) == 3
    assert [each.info.status for each in runs()] == ["FAILED"]


def test_it_keeps_the_contract(runs, undrawn):
    assert [each for each in check_plugin("observer", "mlflow") if not each.passed] == []
    assert runs()


@pytest.fixture
def port():
    """Refuses connections; once it listens, it takes them and never answers."""
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        yield server


@pytest.mark.parametrize("listening", [False, True])
def test_a_tracker_that_is_down_or_hangs_costs_no_result(listening, port, runs, monkeypatch):
    if listening:
        port.listen()
    address = f"127.0.0.1:{port.getsockname()[1]}"
    os.environ["MLFLOW_TRACKING_URI"] = f"http://ann:hunter2@{address}"
    os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"  # No request outlives the port.
    monkeypatch.setattr(tracker, "PATIENCE", 0.5)
    result = prequent.backtest(tracked(), FRAME)
    assert result.scores.equals(prequent.backtest(run_of(), FRAME).scores)
    assert notes(result).count("The observer 'mlflow' failed") == 1
    assert address in notes(result)
    assert "hunter2" not in notes(result)


def test_a_process_exits_while_mlflow_is_still_waiting_for_its_tracker(port, tmp_path):
    port.listen()
    script = (
        "from prequent_observers import tracker; from synthetic import *; tracker.PATIENCE = 1\n"
        "print(notes(prequent.fit(run_of(observers=['mlflow']), daily(weekly_wave()))))"
    )
    settings = {
        "MLFLOW_TRACKING_URI": f"http://127.0.0.1:{port.getsockname()[1]}",
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    # MLflow's first request alone waits for 120 seconds.
    ended = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | settings,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=100,
    )
    assert "gave no answer in 1 s" in ended.stdout, ended.stderr


def test_without_the_extra_the_error_names_it_before_the_data_is_read(monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    with pytest.raises(InputError, match=r"observers.0: .* pip install '\.\[mlflow\]'"):
        prequent.Study(tracked())
