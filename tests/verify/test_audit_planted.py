"""Leaks planted in the schedule, the features, the totals and among several targets."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent.engine import loading
from prequent.stages import build
from prequent.stages.blind import Blind
from prequent.stages.recent import Recent
from prequent_reconcilers.bottom_up import BottomUp
from prequent_verify import audit
from synthetic import daily, panel, registry_with, run_of, weekly_wave

FEATURES = {
    "lags": {"steps": [14]},
    "rolling": {"steps": [5], "column": "x"},
    "spline": {"column": "x"},
    "fourier": {},
    "calendar": {},
}
TOTALS = {"series": ["s", "kind"], "totals": [[], ["s"]]}


class Late(prequent.HistoryModel):
    """Naive, from so many steps after the origin, wherever the batch holds them."""

    steps: int = 0

    def predict(self, state, histories):
        flat = histories.flat()
        rows = np.minimum(flat.stops + self.steps, flat.stops.max()) - 1
        return flat.readings[rows, None].repeat(histories.task.horizon, axis=1)


def said(found, check="no look-ahead"):
    return found.checks.query(f"forecaster == 'f' and check == '{check}'")["detail"].item()


def with_x(length=120, seed=0):
    return daily(weekly_wave(length, seed), x=weekly_wave(length, seed + 10))


def shops():
    parts = {"a": with_x(), "b": with_x(seed=1)}
    return pd.concat([panel(**parts).assign(kind="tea"), panel(a=with_x(90, 2)).assign(kind="jam")])


@pytest.mark.parametrize(
    ("keys", "late"), [({"gap": 4}, 4), ({"gap": 4}, 1), ({"gap": 14, "issue": "10:00"}, 1)]
)
def test_a_reading_from_the_gap_or_after_the_issue_time_is_caught(keys, late):
    times = pd.date_range("2024-03-10", periods=600, freq="h", tz="Europe/Berlin")
    frame = pd.DataFrame({"t": times, "y": weekly_wave(600)})
    forecasters = {"f": {"model": {"name": "late", "steps": late}}, "on_time": "late", "r": "ridge"}
    run = run_of(forecasters=forecasters, **keys)
    found = audit(run, frame, cuts=2, registry=registry_with(late=Late))
    assert found.leaking == ["f"]
    assert said(found).endswith("The leak is in the model (late).")
    (newest,) = found.checks.query("forecaster == 'on_time'")["detail"][1:]
    assert newest == f"With it raised, step {keys['gap'] + 1} moves."


@pytest.mark.parametrize("after", [0, 100], ids=["every fit", "only refits"])
def test_a_sliding_span_that_slides_a_step_too_far_is_caught(monkeypatch, after):
    class Slipping(Recent):
        def fit(self, histories, context):
            origins = histories.origins + (histories.origins > after)
            return super().fit(replace(histories, origins=origins), context)

    def blind(inner):
        return inner if isinstance(inner, Recent) else Blind(inner=inner)

    forecasters = {"f": {"model": "ridge", "train": 50}, "fine": "ridge"}
    run = run_of(forecasters=forecasters, backtest={"test": 24, "refit": 7})
    monkeypatch.setattr(build, "Recent", Slipping)
    monkeypatch.setattr(build, "Blind", blind)
    found = audit(run, with_x())
    assert found.leaking == ["f"]
    assert said(found).endswith("The leak is in the sliding span (`train: 50`).")


def test_every_built_in_feature_is_tried():
    assert set(FEATURES) == set(prequent.Registry().names("feature"))


@pytest.mark.parametrize("name", FEATURES)
def test_a_feature_that_reads_the_next_origin_is_caught_and_named(name):
    class Leaking(prequent.Registry().load("feature", name)):
        def compute(self, state, view):
            following = np.roll(view.past("x", 1), -1, axis=0)
            found = super().compute(state, view)
            return {key: each.reshape(len(each), -1) + following for key, each in found.items()}

    features = [{"name": each, **FEATURES[name]} for each in (name, "leaking")]
    run = run_of({"model": "ridge", "features": features}, data={"past": "x"})
    found = audit(run, with_x(), cuts=1, registry=registry_with(leaking=Leaking))
    assert said(found).endswith("The leak is in feature 2 (leaking).")


def test_all_of_it_together_raises_no_false_alarm():
    features = [{"name": name, **options} for name, options in FEATURES.items()]
    run = run_of(
        {"model": "ridge", "features": features, "train": "60d"},
        data={**TOTALS, "target": ["y", "z"], "past": "x", "holidays": "DE", "range": [0, None]},
        gap=2,
        issue="Mon",
        backtest={"test": 28, "refit": 2},
        levels=[80],
    )
    found = audit(run, shops().assign(z=lambda frame: 2 * frame["y"] + frame["x"]), cuts=2)
    assert list(found.checks["target"]) == ["y", "y", "z", "z"]
    assert found.checks["passed"].all()


def test_a_reconciler_that_knows_the_last_reading_is_caught_and_named(monkeypatch):
    tables, backtest = [], prequent.backtest

    class Informed(BottomUp):
        def reviser(self, state, hierarchy):
            last = tables[-1].sort_values("t")["y"].iloc[-1]
            return lambda forecasts: forecasts[: hierarchy.parts] + last

    def overheard(run, table, **host):
        tables.append(table)
        return backtest(run, table, **host)

    monkeypatch.setattr(prequent, "backtest", overheard)
    run = run_of(data=TOTALS, reconcile="informed")
    found = audit(run, shops(), cuts=1, registry=registry_with(informed=Informed))
    assert said(found).endswith("The leak is in the reconciler (informed).")


def test_a_total_that_is_summed_a_step_early_is_caught(monkeypatch):
    with_totals = loading.with_totals

    def early(panel, data):
        summed, notes = with_totals(panel, data)
        values, last = np.array(summed.values), slice(summed.starts[-1], summed.ends[-1])
        values[last] = np.concatenate([values[last][1:], values[last][-1:]])
        return replace(summed, values=values), notes

    monkeypatch.setattr(loading, "with_totals", early)
    found = audit(run_of(data=TOTALS), shops(), cuts=1)
    assert "The leak is in the data or the training span" in said(found)


@pytest.mark.parametrize("horizon", [0, 2])
def test_a_target_that_is_given_too_much_of_another_is_caught(monkeypatch, horizon):
    for_target = prequent.Data.for_target

    def generous(data, target, beside=True):
        own = for_target(data, target, True)
        if target == "z" and horizon:
            return own.model_copy(update={"past": data.past, "known": ("y",)})
        return own if target == "z" else for_target(data, target, beside)

    monkeypatch.setattr(prequent.Data, "for_target", generous)
    run = run_of(horizon=horizon, data={"target": ["y", "z"], "past": "x"})
    found = audit(run, with_x().assign(z=weekly_wave(120, 5)), cuts=1)
    assert found.leaking == ["f"]
    passed = found.checks.query("check == 'no look-ahead'").set_index("target")["passed"]
    assert passed.to_dict() == {"y": True, "z": False}
