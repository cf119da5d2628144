"""A real Dask scheduler and two worker processes, on loopback."""

import os
import signal

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from typer.testing import CliRunner

import prequent
from prequent.partitioned import outline
from prequent_cli.main import app
from prequent_loaders.folder import partitions
from stores import KEYS, sales, stored
from synthetic import daily, panel, registry_with, run_of, weekly_wave
from tallied import Tallied, fits

pytestmark = pytest.mark.xdist_group("cluster")

FRAME = panel(**{f"s{i:02}": daily(weekly_wave(80, seed=i)) for i in range(40)})
FORECASTERS = {
    "pooled": {"model": "ridge", "decomposer": "stl", "strategy": "direct"},
    "apart": {"model": "ridge", "pool": False},
    "tuned": {"model": "ridge", "tune": {"name": "grid", "folds": 2, "space": {"window": [3, 7]}}},
    "mixed": {"model": {"name": "ensemble", "members": ["ridge", "seasonal_naive"]}},
}
RUN = run_of(forecasters=FORECASTERS, data={"series": "s"}, backtest={"refit": 5}, levels=[80])


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def local():
    return prequent.backtest(RUN, FRAME).forecasts


def tasks_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_the_command_line_gets_the_local_forecasts_from_both_workers(client, local, tmp_path):
    FRAME.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "run.yaml").write_text(RUN.to_yaml().replace("data:", "data:\n  path: data.csv"))
    arguments = [tmp_path / "run.yaml", "--out", tmp_path, "--dask", client.scheduler.address]
    assert CliRunner().invoke(app, ["backtest", *map(str, arguments)]).exit_code == 0
    written = pd.read_csv(tmp_path / "backtest.csv")
    assert written["forecast"].to_numpy() == pytest.approx(local["forecast"].to_numpy(), rel=1e-9)
    assert min(tasks_done(client).values()) > 3


def test_the_data_is_sent_once_however_many_tasks_use_it(client, monkeypatch):
    sent, submit = [], client.submit
    monkeypatch.setattr(
        client, "submit", lambda task, *a, **k: sent.append(a) or submit(task, *a, **k)
    )
    run = run_of("ridge", data={"series": "s"}, backtest={"refit": 2})
    prequent.backtest(run, FRAME, executor=client.get_executor())
    assert len(sent) > 20
    assert len({arguments[0].key for arguments in sent if arguments}) == 1
    assert sent.count(()) == 1


@pytest.mark.lowest
def test_a_worker_killed_midway_changes_nothing(client, local):
    victims = [next(iter(client.run(os.getpid).values()))]

    def kill(event):
        if (
            isinstance(event, prequent.Progress)
            and event.forecaster == "pooled"
            and event.done
            and victims
        ):
            os.kill(victims.pop(), signal.SIGKILL)

    result = prequent.backtest(RUN, FRAME, executor=client, on_event=kill)
    assert not victims
    pd.testing.assert_frame_equal(result.forecasts, local, rtol=1e-9)


def test_a_lost_worker_costs_only_its_job_and_the_clusters_jobs_resume_locally(client, tmp_path):
    log, registry = tmp_path / "log", registry_with(tallied=Tallied)
    model = {"model": {"name": "tallied", "log": str(log)}}
    run = run_of(model, data={"series": "s"}, backtest={"test": 42, "refit": 1})
    unbroken = prequent.backtest(run, FRAME, registry=registry).forecasts
    assert fits(log) == 40
    client.wait_for_workers(2)
    (stop := tmp_path / "log.stop").write_text("60")
    host = {"registry": registry, "folder": tmp_path}
    result = prequent.backtest(run, FRAME, executor=client, **host)
    assert not stop.exists()
    assert 80 <= (before := fits(log)) <= 82
    resumed = prequent.backtest(run, FRAME, resume=True, **host)
    assert fits(log) == before
    pd.testing.assert_frame_equal(result.forecasts, unbroken)
    pd.testing.assert_frame_equal(resumed.forecasts, unbroken)


def test_workers_read_their_own_partitions_and_one_may_be_lost(client, tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "PARTITION_ROWS", 800)
    monkeypatch.setattr(outline, "SAMPLE_ROWS", 1500)
    data = KEYS | {"path": stored(sales(), tmp_path / "sales")}
    forecasters = {"pooled": {"model": "ridge"}, "apart": {"model": "ridge", "pool": False}}
    run = prequent.Run(data=data, horizon=7, levels=[80], forecasters=forecasters)
    local = prequent.backtest(run)
    client.wait_for_workers(2)
    victims = [min(client.run(os.getpid).values())]

    def kill(event):
        if isinstance(event, prequent.Progress) and event.forecaster and event.done > 3 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    result = prequent.backtest(run, executor=client, on_event=kill)
    assert not victims
    assert result.partitioned.partitions > 5
    pd.testing.assert_frame_equal(result.forecasts, local.forecasts)
    pd.testing.assert_frame_equal(result.scores, local.scores)
    fitted = prequent.fit(run, forecaster="apart", executor=client)
    fitted.forecast_files(tmp_path / "live", executor=client)
    assert len(pd.read_parquet(tmp_path / "live")) == 48 * 7
