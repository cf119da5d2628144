import sys
from typing import ClassVar

import pytest

import prequent
from prequent import Ended, Finished, IncompleteError, InputError, Observer, Started
from synthetic import daily, notes, registry_with, run_of, weekly_wave

FRAME = daily(weekly_wave())
TUNED = {"model": "ridge", "tune": {"name": "grid", "folds": 1, "space": {"window": [3, 7]}}}
HOOKS = """
import prequent
heard = []

@prequent.hookimpl
def prequent_event(event):
    heard.append(event)

@prequent.hookimpl
def prequent_models():
    return {"mine": prequent.Registry().load("model", "ridge")}
"""


def keeping(events):
    class Keeping(Observer):
        kept: ClassVar = events

        def observe(self, event):
            self.kept.append(event)

    return Keeping


def test_a_named_observer_hears_a_run_start_and_end_with_its_id_options_and_scores():
    events = []
    study = prequent.Study(
        run_of(observers=["keep"]), FRAME, registry=registry_with(keep=keeping(events))
    )
    result = study.backtest()
    started, *_, ended = events
    assert (type(started), type(ended)) == (Started, Ended)
    assert started.id == ended.id == result.id
    assert started.options["forecasters"]["f"]["model"] == "ridge"
    assert ended.scores.equals(result.scores)
    assert ended.error is None
    study.fit()
    assert events[-1].id != result.id
    assert events[-1].scores is None


def test_the_end_of_a_failed_run_says_why_and_has_the_scores_of_the_rest():
    class Broken(prequent.HistoryModel):
        def predict(self, state, histories):
            raise ValueError("no")

    events, registry = [], registry_with(broken=Broken)
    with pytest.raises(IncompleteError):
        prequent.backtest(run_of("broken"), FRAME, registry=registry, on_event=events.append)
    assert "'broken' failed" in events[-1].error
    assert set(events[-1].scores["forecaster"]) == {"naive", "seasonal_naive"}


def test_one_observer_hears_all_that_a_study_does_while_it_is_observed(tmp_path):
    calls = []

    class Keeping(Observer):
        def open(self, options):
            calls.append(options["data"]["target"])

        def observe(self, event):
            calls.extend([type(event)] * isinstance(event, Started | Ended))

        def close(self, made):
            calls.append(made)
            scores = made.result.by_target["y"].scores
            scores["value"] = -1.0

    run = run_of(data={"target": ["y", "z"]}, observers=["keep"])
    study = prequent.Study(
        run, FRAME.assign(z=weekly_wave(seed=1)), registry=registry_with(keep=Keeping)
    )
    with study.observed() as observed:
        result = observed.backtest()
        observed.fit({"y": "f"}), observed.fit({"z": "naive"})
        observed.wrote({"page": tmp_path})
    *heard, made = calls
    assert heard == [["y", "z"], *[Started, Ended] * 4]
    assert made.result.best == result.best
    assert {t: each.name for t, each in made.fitted.by_target.items()} == {"y": "f", "z": "naive"}
    assert (made.files, made.error, made.cancelled) == ({"page": tmp_path}, None, False)
    assert (result.scores["value"] > 0).all()


@pytest.mark.parametrize("call", [prequent.backtest, prequent.fit])
@pytest.mark.parametrize("method", ["open", "close"])
def test_an_observer_that_cannot_open_or_close_is_named_once(method, call):
    calls = []

    def fail(self, given):
        calls.append(method)
        raise OSError("the tracker is down")

    faulty = type("Faulty", (keeping(events := []),), {method: fail})
    run = run_of(data={"target": ["y", "z"]}, observers=["faulty"])
    made = call(run, FRAME.assign(z=weekly_wave(seed=1)), registry=registry_with(faulty=faulty))
    assert notes(made).count("The observer 'faulty' failed") == len(calls) == 1
    assert bool(events) == (method == "close")


def test_an_unknown_observer_is_refused_before_the_data_is_read():
    with pytest.raises(InputError, match="No observer called 'nobody'"):
        prequent.Study(run_of(observers=["nobody"]))


@pytest.mark.parametrize("kind", [Started, prequent.Note, prequent.Trial, Finished, Ended])
@pytest.mark.parametrize("door", ["plugin", "hook", "on_event"])
def test_an_observer_that_raises_is_named_and_changes_no_result(kind, door):
    def spoil(event):
        if isinstance(event, kind):
            getattr(event, "options", {}).clear()
            if kind is Ended:
                event.scores["value"] = 0.0
            raise OSError("the tracker is down")

    class Faulty(Observer):
        def observe(self, event):
            spoil(event)

    class Hook:
        @prequent.hookimpl
        def prequent_event(self, event):
            spoil(event)

    registry = registry_with(faulty=Faulty)
    if door == "hook":
        registry.register(Hook())
    run = run_of(TUNED, observers=["faulty"] * (door == "plugin"))
    result = prequent.backtest(
        run, FRAME, registry=registry, on_event=spoil if door == "on_event" else None
    )
    usual = prequent.backtest(run_of(TUNED), FRAME)
    assert result.scores.equals(usual.scores)
    assert result.trials == usual.trials
    name = {"plugin": "faulty", "hook": "Hook", "on_event": "on_event"}[door]
    assert notes(result).count(f"The observer {name!r} failed") == 1


@pytest.mark.parametrize(
    ("keys", "heard"),
    [
        ({"forecaster": "mine"}, 1),
        ({"observers": ["spy"]}, 1),
        ({"forecaster": "mine", "observers": ["spy"]}, 1),
        ({}, 0),
    ],
)
def test_an_installed_plugins_hook_hears_the_runs_that_name_it(keys, heard, tmp_path, monkeypatch):
    (tmp_path / "spying.py").write_text(HOOKS)
    (info := tmp_path / "spying-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: spying\nVersion: 1.0\n")
    points = "[prequent.models]\nmine = spying\n[prequent.observers]\nspy = spying\n"
    (info / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    prequent.backtest(run_of(**keys), FRAME)
    events = getattr(sys.modules.pop("spying", None), "heard", [])
    assert sum(isinstance(event, Ended) for event in events) == heard
