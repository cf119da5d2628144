import json
import re
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import InputError, PluginError
from released import opened
from synthetic import EVERY_MODEL, MODELS, daily, panel, registry_with, run_of, weekly_wave

FIXTURES = Path(__file__).parent / "format1"
NUMBERS = ["forecast", "lo_80", "hi_80"]
FULL = {"model": "ridge", "transforms": ["boxplot", "log", "standard", "pca"], "decomposer": "stl"}


@pytest.fixture(scope="module")
def frame():
    return daily(weekly_wave(130), x=weekly_wave(130, seed=1), z=weekly_wave(130, seed=2))


@pytest.fixture
def saved(frame, tmp_path):
    prequent.fit(run_of(), frame).save(tmp_path / "model.prequent")
    return tmp_path / "model.prequent"


def test_every_model_forecasts_in_a_new_process_as_before_saving_and_as_in_the_backtest(
    frame, tmp_path
):
    forecasters = {f"m-{name}": {"model": model} for name, model in MODELS.items()} | {"full": FULL}
    run = run_of(
        forecasters=forecasters, data={"past": ["x", "z"]}, levels=[80], backtest={"test": 30}
    )
    backtest = prequent.backtest(run, frame).forecasts
    newer, training = frame[:115], prequent.Study(run, frame[:100])
    newer.to_csv(tmp_path / "newer.csv", index=False)
    before = {}
    for name in forecasters:
        fitted = training.fit(name)
        fitted.save(tmp_path / f"{name}.prequent")
        before[name] = fitted.forecast(newer)
    script = (
        "import pathlib, prequent\n"
        "for path in pathlib.Path().glob('*.prequent'):\n"
        "    prequent.load(path).forecast('newer.csv').to_csv(path.with_suffix('.csv'))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for name in forecasters:
        after = pd.read_csv(tmp_path / f"{name}.csv")[NUMBERS].to_numpy()
        scored = backtest[
            (backtest["forecaster"] == name) & (backtest["origin"] == newer["t"].max())
        ]
        assert after == pytest.approx(before[name][NUMBERS].to_numpy(), rel=1e-9), name
        assert after == pytest.approx(scored[NUMBERS].to_numpy(), rel=1e-6), name


@pytest.mark.lowest
@pytest.mark.newest
@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.prequent")), ids=lambda path: path.stem)
def test_a_file_saved_in_format_1_gives_the_forecasts_it_gave_then(path):
    expected = pd.read_csv(FIXTURES / "expected.csv").query(f"forecaster == '{path.stem}'")
    if fitted := opened(path):
        numbers = fitted.forecast(FIXTURES / "newer.csv").reindex(columns=NUMBERS).to_numpy()
        assert numbers == pytest.approx(expected[NUMBERS].to_numpy(), rel=1e-5, nan_ok=True)


def test_every_model_has_a_saved_file_to_keep_opening():
    manifests = "".join(
        zipfile.Path(path, "manifest.json").read_text("utf-8")
        for path in FIXTURES.parent.glob("format*/**/*.prequent")
    )
    assert set(EVERY_MODEL) <= set(re.findall(r'"model":\s*(?:{\s*"name":\s*)?"(\w+)"', manifests))


def test_newer_data_is_matched_by_column_name_in_any_order(frame, tmp_path):
    run = run_of(FULL, data={"past": ["x", "z"], "end": "2020-04-01"})
    prequent.fit(run, frame).save(tmp_path / "m")
    loaded = prequent.load(tmp_path / "m")
    forecast = loaded.forecast(frame)
    assert forecast["time"][0] == frame["t"].max() + pd.Timedelta(days=1)
    assert loaded.forecast(frame.sample(frac=1, random_state=0)[["z", "y", "x", "t"]]).equals(
        forecast
    )
    with pytest.raises(InputError, match="'z'"):
        loaded.forecast(frame.drop(columns="z"))


def test_too_little_new_data_is_refused_rather_than_answered_by_the_baseline(saved, frame):
    with pytest.raises(InputError, match="shorter than the 8 steps"):
        prequent.load(saved).forecast(frame[-4:])


def test_a_series_keeps_its_own_model_when_forecast_alone(tmp_path):
    frame = panel(a=daily(weekly_wave()), b=daily(50 * weekly_wave(seed=1)))
    prequent.fit(run_of({"model": "ridge", "pool": False}, data={"series": "s"}), frame).save(
        tmp_path / "m"
    )
    loaded = prequent.load(tmp_path / "m")
    alone = loaded.forecast(frame.query("s == 'b'"))["forecast"]
    assert alone.tolist() == loaded.forecast(frame)["forecast"].tolist()[3:]


def test_horizon_zero_estimates_every_row_of_data_without_a_target(frame):
    fitted = prequent.fit(run_of("ridge", 0, data={"past": ["x"]}), frame.assign(y=2 * frame["x"]))
    estimates = fitted.forecast(frame[["t", "x"]][:20])
    assert estimates["forecast"].to_numpy() == pytest.approx(2 * frame["x"][:20], abs=0.01)
    assert set(estimates["step"]) == {0}


def test_one_fitted_forecaster_serves_several_threads(frame):
    fitted = prequent.fit(
        run_of({"model": "xgboost", "decomposer": "stl"}, levels=[80]), frame[:100]
    )
    requests = [frame[:end] for end in range(100, 130)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(fitted.forecast, requests))
    assert all(
        each.equals(fitted.forecast(data)) for each, data in zip(together, requests, strict=True)
    )


def rewrite(path, change):
    with zipfile.ZipFile(path) as zipped:
        members = {name: zipped.read(name) for name in zipped.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w") as zipped:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            zipped.writestr(name, content)


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[-400] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "is damaged"),
        (lambda path: path.write_text("t,y"), "is not a saved forecaster"),
        (flip_a_byte, "is damaged"),
        (lambda path: path.unlink(), "Cannot read"),
        (lambda path: rewrite(path, lambda m: m.pop("layout")), "is damaged"),
        (
            lambda path: rewrite(path, lambda m: m.update(format=99)),
            "format 99 by a newer Prequent",
        ),
        (
            lambda path: rewrite(
                path,
                lambda m: m["forecaster"]["member"]["fits"][0]["spec"].update(model="os.system"),
            ),
            "No model called 'os.system' is installed",
        ),
    ],
)
def test_a_file_that_cannot_be_trusted_gets_a_clear_refusal(saved, harm, message):
    harm(saved)
    with pytest.raises(InputError, match=message):
        prequent.load(saved)


def test_a_state_that_would_need_pickle_is_refused_and_the_earlier_file_stays(saved, frame):
    class Opaque(prequent.HistoryModel):
        def fit(self, histories, context):
            return {"thing": object()}

        def predict(self, state, histories):
            return np.zeros((len(histories), 3))

    before = saved.read_bytes()
    fitted = prequent.fit(run_of("opaque"), frame, registry=registry_with(opaque=Opaque))
    with pytest.raises(PluginError, match=r"'opaque'.*define `dump` and `restore`"):
        fitted.save(saved)
    assert saved.read_bytes() == before
    assert [path.name for path in saved.parent.iterdir()] == [saved.name]
