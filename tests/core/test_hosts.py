import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import prequent
from prequent import CancelledError, InputError, Registry
from prequent.work.workers import Workers
from synthetic import daily, panel, registry_with, run_of, weekly_wave


def constant(value):
    class Constant(prequent.HistoryModel):
        def predict(self, state, histories):
            return np.full((len(histories), histories.task.horizon), value)

    return Constant


def test_two_hosts_in_one_process_keep_their_plugins_and_events_apart():
    def host(value):
        events = []

        class Observer:
            @prequent.hookimpl
            def prequent_event(self, event):
                events.append(event)

            @prequent.hookimpl
            def prequent_models(self):
                return {"mine": constant(value)}

        registry = Registry()
        registry.register(Observer())
        run = run_of(forecasters={f"f{value}": "mine"})
        result = prequent.backtest(run, daily(weekly_wave()), registry=registry)
        finished = {event.forecaster for event in events if isinstance(event, prequent.Finished)}
        return set(result.outcomes[f"f{value}"].forecast.ravel()), finished - set(result.baselines)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(host, [1, 2])) == [({1}, {"f1"}), ({2}, {"f2"})]
    assert "mine" not in Registry().names("model")


def test_an_allow_list_holds_for_members_and_saved_files_too(tmp_path):
    frame, registry = daily(weekly_wave()), Registry(allow=["ridge", "ensemble"])
    assert prequent.backtest(run_of("ridge"), frame, registry=registry).best == "f"
    for model in ("theta", {"name": "ensemble", "members": ["ridge", "theta"]}):
        with pytest.raises(InputError, match="No model called 'theta' is allowed here"):
            prequent.backtest(run_of({"model": model}), frame, registry=registry)
    prequent.fit(run_of("theta"), frame).save(tmp_path / "m")
    with pytest.raises(InputError, match="allowed here"):
        prequent.load(tmp_path / "m", registry)


def test_cancelling_stops_a_fit_and_keeps_what_was_finished():
    cancel, stopped = threading.Event(), threading.Event()

    class Endless(constant(0)):
        def fit(self, histories, context):
            cancel.set()
            try:
                while True:
                    context.checkpoint()
            finally:
                stopped.set()

    run = run_of(forecasters={"quick": "ridge", "slow": "endless"})
    host = {"registry": registry_with(endless=Endless), "cancel": cancel, "workers": 1}
    with pytest.raises(CancelledError) as raised:
        prequent.backtest(run, daily(weekly_wave()), **host)
    assert raised.value.result.best == "quick"
    assert list(raised.value.result.failures) == ["slow"]
    assert stopped.wait(30)


def test_results_depend_on_the_seed_but_not_on_order_workers_or_executor():
    frame = panel(a=daily(weekly_wave()), b=daily(weekly_wave(seed=1)))
    forecasters = {
        "trees": {
            "model": {"name": "xgboost", "n_estimators": 9, "subsample": 0.5},
            "strategy": "direct",
        },
        "apart": {"model": "ridge", "decomposer": "stl", "pool": False},
    }

    def forecasts(forecasters, seed=0, **host):
        run = run_of(forecasters=forecasters, data={"series": "s"}, seed=seed, levels=[80])
        table = prequent.backtest(run, frame, **host).forecasts
        return table.sort_values("forecaster", kind="stable", ignore_index=True)

    usual = forecasts(forecasters, workers=1)
    assert forecasts(dict(reversed(forecasters.items())), workers=5).equals(usual)
    with ThreadPoolExecutor(1) as executor:
        assert forecasts(forecasters, executor=executor).equals(usual)
    assert not forecasts(forecasters, seed=1).equals(usual)


def test_nested_work_finishes_and_never_runs_more_threads_than_allowed():
    workers, lock, running, most = Workers(2), threading.Lock(), [0], [0]

    def leaf():
        with lock:
            running[0] += 1
            most[0] = max(most[0], running[0])
        time.sleep(0.002)
        with lock:
            running[0] -= 1
        return 1

    def branch(depth):
        return sum(workers.map(branch, [depth - 1] * 3)) if depth else leaf()

    assert branch(4) == 81
    assert most[0] == 2


def test_a_run_prints_nothing_and_leaves_the_frame_alone(capfd):
    frame = daily(weekly_wave())
    tune = {"name": "tpe", "trials": 2, "space": {"window": [3, 7]}}
    prequent.backtest(run_of({"model": "ridge", "transforms": ["boxplot"], "tune": tune}), frame)
    assert capfd.readouterr() == ("", "")
    assert frame.equals(daily(weekly_wave()))


@pytest.mark.parametrize(
    "code",
    ["import prequent", "import prequent_cli.main as m; m.app(['--help'], standalone_mode=False)"],
)
def test_starting_up_imports_no_heavy_library(code):
    script = f"{code}\nimport sys; print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    modules = set(loaded.stderr.split())
    assert "prequent" in modules
    assert not modules & {"jax", "numba", "xgboost", "sklearn", "statsmodels", "scipy", "plotly"}


def test_xgboost_on_borrowed_cores_gives_the_forecasts_of_one_thread():
    model = {"name": "xgboost", "n_estimators": 20, "subsample": 0.5, "colsample_bytree": 0.5}
    run, frame = run_of({"model": model, "window": 100}, 1), daily(weekly_wave(6000))
    one, several = (prequent.backtest(run, frame, workers=n).outcomes["f"] for n in (1, 4))
    assert np.array_equal(one.forecast, several.forecast)


def test_only_idle_cores_are_lent():
    workers, both_running = Workers(3), threading.Barrier(2, timeout=30)

    def borrow(_):
        both_running.wait()
        with workers.borrowing(8) as threads:
            both_running.wait()
            return threads

    assert sorted(workers.map(borrow, range(2))) == [1, 2]
    with workers.borrowing(8) as threads:
        assert threads == 3
