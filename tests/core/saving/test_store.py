"""What a run keeps in its `folder`, and when that is served again."""

import io
import json
import math
import threading
import zipfile
from collections import namedtuple
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent.contracts.forecast import Forecast
from prequent.discovery.identity import FLEETING, fingerprint
from prequent.saving.store import store_in
from prequent_models.theta import Theta
from synthetic import daily, load, panel, registry_with, run_of, weekly_wave
from tallied import Tallied, fits

FRAME = panel(**{f"s{i}": daily(weekly_wave(90, seed=i)) for i in range(3)})
SERIES = {"series": "s"}


class Doubled(Tallied):
    def predict(self, state, histories):
        return 2 * super().predict(state, histories)


class Flaky(Tallied):
    """Fails on one series while there is no file `log`.mended."""

    def fit(self, histories, context):
        if "s1" in histories.series and not Path(f"{self.log}.mended").exists():
            raise MemoryError
        return super().fit(histories, context)


@pytest.fixture
def store(tmp_path):
    return store_in(tmp_path, True, prequent.Registry())


@pytest.fixture
def host(tmp_path):
    return {
        "folder": tmp_path,
        "resume": True,
        "workers": 1,
        "registry": registry_with(tallied=Tallied),
    }


@pytest.fixture
def model(tmp_path):
    return {"name": "tallied", "log": str(tmp_path / "log")}


def entries(folder):
    return sorted(Path(folder, "jobs").rglob("*.zip"))


def again(store, value):
    store.kept("it", lambda: value)
    return store.kept("it", lambda: "made again")


@pytest.mark.parametrize("predict", ["value", "direction"])
def test_a_resumed_study_gives_all_that_the_first_did(host, predict):
    tune = {"name": "grid", "folds": 2, "space": {"window": [3, 7, 500]}}
    forecasters = {
        "apart": {"model": "ridge", "pool": False, "decomposer": "stl", "train": 60},
        "peeks": {"model": "ridge", "decomposer": "stl", "lookahead": ["decomposition"]},
        "tuned": {"model": "ridge", "tune": tune},
        "mixed": {"model": {"name": "ensemble", "members": ["ridge", "seasonal_naive"]}},
    }
    frame = pd.concat([FRAME, daily(weekly_wave(20), "2020-03-11", s="young")])
    keys = {"levels": [80]} if predict == "value" else {"predict": predict}
    run = run_of(forecasters=forecasters, data=SERIES, backtest={"test": 18, "refit": 9}, **keys)
    first = prequent.Study(run, frame, **host)
    result, fitted, heard = first.backtest(), first.fit("mixed"), []
    resumed = prequent.Study(run, frame, on_event=heard.append, **host)
    found = resumed.backtest()
    pd.testing.assert_frame_equal(found.forecasts, result.forecasts, check_exact=True)
    assert found.resolved == result.resolved
    for each in ("notes", "trials", "fallbacks"):
        assert sorted(map(repr, getattr(found, each))) == sorted(map(repr, getattr(result, each)))
    for name in ("apart", "peeks"):
        moved = [each.explain(name).contributions for each in (found, result)]
        pd.testing.assert_series_equal(*moved, check_exact=True)
    refitted = prequent.load(io.BytesIO(resumed.fit("mixed").to_bytes()))
    pd.testing.assert_frame_equal(refitted.forecast(frame), fitted.forecast(), check_exact=True)
    assert sum("Reused" in getattr(each, "text", "") for each in heard) == 2


def test_only_the_same_data_options_seed_and_classes_are_served(host, model):
    def fitted(frame=FRAME, member=model, **keys):
        before = fits(model["log"])
        mixed = {"model": {"name": "ensemble", "members": [{"model": member}, "naive"]}}
        prequent.fit(run_of(mixed, data=SERIES, **keys), frame, **host)
        return fits(model["log"]) > before

    assert fitted()
    assert not fitted()
    assert fitted(FRAME.assign(y=FRAME["y"].mask(FRAME.index == 5, 0)))
    assert fitted(FRAME.assign(t=FRAME["t"].dt.tz_localize("UTC")))
    assert fitted(member=model | {"span": 4})
    assert fitted(seed=1)
    assert fitted(season=5)
    host["registry"] = registry_with(tallied=Doubled)
    assert fitted()
    host["resume"] = False
    assert fitted()


def test_a_class_that_no_import_finds_is_never_kept(host, model, tmp_path):
    class Local(Tallied):
        pass

    host["registry"] = registry_with(tallied=Local)
    prequent.fit(run_of({"model": model}), daily(weekly_wave()), **host)
    assert not entries(tmp_path)


@pytest.mark.parametrize("tuned", [False, True])
def test_a_plugins_failure_is_tried_again_with_all_that_was_built_on_it(host, model, tuned):
    host["registry"] = registry_with(tallied=Flaky)
    tune = {"name": "grid", "folds": 1, "space": {"model.span": [1, 7]}} if tuned else None
    run = run_of({"model": model, "pool": False, "tune": tune}, data=SERIES)
    assert prequent.backtest(run, FRAME, **host).fallbacks
    Path(f"{model['log']}.mended").touch()
    before = fits(model["log"])
    resumed = prequent.backtest(run, FRAME, **host)
    assert fits(model["log"]) - before == 1 + 2 * tuned
    unbroken = prequent.backtest(run, FRAME, registry=host["registry"])
    assert (resumed.fallbacks, resumed.trials) == ([], unbroken.trials)


def test_a_trial_is_kept_in_place_of_its_jobs(host, model, tmp_path):
    tune = {"name": "grid", "folds": 3, "space": {"model.span": [1, 7]}}
    prequent.fit(run_of({"model": model, "tune": tune}), daily(weekly_wave()), **host)
    assert len(entries(tmp_path)) == len(["naive", "seasonal_naive", 1, 7, "the fit"])


def test_progress_counts_jobs_and_a_rehearsed_random_model_still_repeats(host, model):
    run = run_of({"model": model, "pool": False}, data=SERIES, backtest={"refit": 9}, seeds=[0, 1])
    for _ in range(2):
        heard = []
        prequent.backtest(run, FRAME, on_event=heard.append, **host)
        steps = [e for e in heard if isinstance(e, prequent.Progress) and e.forecaster == "f"]
        assert [each.done for each in steps] == list(range(13))
        assert (steps[0].total, steps[-1].total, fits(model["log"])) == (6, 12, 12)


def test_one_long_fit_of_many_series_resumes_from_its_blocks(host, monkeypatch):
    monkeypatch.setattr("prequent_models.rolling._ROWS_FITTED_AT_ONCE", 90)
    monkeypatch.setattr("prequent.contracts.context._WORTH_KEEPING", 0)
    estimated, blocks, cancel = Theta.estimated, [], threading.Event()

    def counted(*arguments):
        blocks.append(None)
        if len(blocks) == 2:
            cancel.set()
        return estimated(*arguments)

    monkeypatch.setattr(Theta, "estimated", counted)
    run = run_of("theta", data=SERIES)
    with pytest.raises(prequent.CancelledError):
        prequent.fit(run, FRAME, cancel=cancel, **host)
    assert len(blocks) == 2
    resumed = prequent.fit(run, FRAME, **host).forecast()
    assert len(blocks) == 3
    pd.testing.assert_frame_equal(resumed, prequent.fit(run, FRAME).forecast(), check_exact=True)


def test_a_backtest_of_a_model_for_each_series_keeps_few_fits_and_explains_the_longest(host):
    frame = panel(**{f"s{i}": daily(weekly_wave(100 if i == 37 else 50, i)) for i in range(60)})
    run = run_of({"model": "ridge", "pool": False}, data=SERIES | {"independent": True})
    assert prequent.backtest(run, frame, **host).explain("f").series == "s37"
    texts = b"".join(each.read_bytes() for each in entries(host["folder"]))
    assert texts.count(b'"name": "ridge"') == 16


def test_work_that_is_quicker_than_asked_or_than_a_disk_is_not_kept(store, tmp_path, monkeypatch):
    monkeypatch.setattr("prequent.saving.store._BYTES_A_SECOND", 1)
    assert store.kept("it", lambda: 1, least=3600) == 1
    assert not store.kept("it", lambda: np.zeros(2**18)).any()
    assert not entries(tmp_path)


def test_resuming_needs_a_folder():
    with pytest.raises(prequent.InputError, match="`resume` needs the `folder`"):
        prequent.backtest(run_of(), daily(weekly_wave()), resume=True)


def test_a_folder_that_cannot_be_written_costs_no_result(tmp_path):
    (tmp_path / "file").touch()
    run, frame = run_of(), daily(weekly_wave())
    result = prequent.backtest(run, frame, folder=tmp_path / "file", resume=True)
    pd.testing.assert_frame_equal(result.forecasts, prequent.backtest(run, frame).forecasts)


def test_the_cores_values_come_back_as_they_were(store):
    frame = FRAME.assign(t=FRAME["t"].dt.tz_localize("Europe/Berlin"))
    read = load(run_of(data=SERIES).data, 3, prequent.Registry(), frame).panel
    refusal = prequent.InputError(["Set ", ("data", "time"), "."], ("model", 0))
    forecast = Forecast(np.arange(6.0).reshape(2, 3).T, reasons={"a": refusal})
    plain = {
        None: (1, [math.inf, b"x"]),
        2: frozenset("ab"),
        "q": prequent.Question("a", "total", 1),
    }
    indexes = [pd.Index(["a", "b"], name="s"), pd.Index([0.5]), pd.DatetimeIndex(["2020"])]
    found = again(store, (read, forecast, plain, indexes, np.float32(0.1)))
    assert found[0] is not read
    assert fingerprint(found[0]) == fingerprint(read)
    assert found[0].times.equals(read.times)
    assert found[1].point.strides == forecast.point.strides
    np.testing.assert_array_equal(found[1].point, forecast.point)
    assert vars(found[1].reasons["a"]) == vars(refusal)
    assert (found[2], type(found[2]["q"]), repr(found[4])) == (
        plain,
        prequent.Question,
        repr(np.float32(0.1)),
    )
    for index, original in zip(found[3], indexes, strict=True):
        pd.testing.assert_index_equal(index, original)


@pytest.mark.parametrize("value", [object(), len, namedtuple("Own", "a")(1)])
def test_what_would_not_come_back_as_it_was_is_not_kept(store, tmp_path, value):
    assert again(store, [value]) == "made again"


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b.replace(b"123", b"124")]
)
def test_a_damaged_entry_is_made_again(store, tmp_path, damage):
    assert again(store, 123) == 123
    (entry,) = entries(tmp_path)
    entry.write_bytes(damage(entry.read_bytes()))
    assert store.kept("it", lambda: 5) == 5


@pytest.mark.parametrize(
    ("module", "name"),
    [("prequent.saving.store", "Path"), ("prequent.errors", "reason"), ("this", "s")],
)
def test_an_entry_can_name_only_the_cores_own_data_classes(store, tmp_path, module, name):
    store.kept("it", lambda: 1)
    (entry,) = entries(tmp_path)
    with zipfile.ZipFile(entry) as zipped:
        members = {each: zipped.read(each) for each in zipped.namelist()}
    value = {"value": {"module": module, "class": name, "fields": []}}
    members["manifest.json"] = json.dumps(json.loads(members["manifest.json"]) | value)
    with zipfile.ZipFile(entry, "w") as zipped:
        for each, content in members.items():
            zipped.writestr(each, content)
    assert store.kept("it", lambda: 2) == 2


def test_values_that_differ_have_different_lasting_fingerprints():
    read = load(run_of(data=SERIES).data, 3, prequent.Registry(), FRAME).panel
    changes = {
        "periods": (5,),
        "issue": "Mon",
        "independent": True,
        "indicators": frozenset("a"),
        "totals": {"s2": ["s0", "s1"]},
        "keys": {"shop": {"s0": "a"}},
        "times": read.times.tz_localize("UTC"),
    }
    values = [
        *(read, *(replace(read, **{key: value}) for key, value in changes.items())),
        *(math.sin, fits, daily, partial(fits, 1), partial(fits, 2), Tallied, Doubled),
        *(frozenset("ab"), frozenset("a"), Path("a"), "a", slice(1), slice(2), np.int64(1)),
        *(prequent.Question("a", "total", 1), ("a", "total", 1), {"a": 1}, [("a", 1)]),
    ]
    found = list(map(fingerprint, values))
    assert len(set(found)) == len(values)
    assert FLEETING not in "".join(found)
    assert all(fingerprint([each]).startswith(FLEETING) for each in (object(), lambda: 1))
