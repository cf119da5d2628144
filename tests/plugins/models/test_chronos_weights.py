"""Chronos with its real weights, where the `chronos` extra is installed. They are downloaded."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent_verify.conformance import assert_conforms

BaseChronosPipeline = pytest.importorskip("chronos").BaseChronosPipeline
torch = pytest.importorskip("torch")

TINY = "amazon/chronos-bolt-tiny"
STEPS = np.arange(300)
FRAME = pd.DataFrame(
    {
        "time": pd.date_range("2020-01-01", periods=len(STEPS)),
        "y": 10 + 3 * np.sin(STEPS * 2 * np.pi / 7) + np.random.default_rng(0).normal(0, 0.2, 300),
    }
)


def run(checkpoint=TINY, **keys):
    model = {"name": "chronos", "checkpoint": checkpoint}
    return prequent.Run(
        data={"target": "y"}, horizon=7, forecasters={"chronos": {"model": model}}, **keys
    )


def edited(folder, old, new):
    """A saved forecaster with one text in its manifest replaced."""
    prequent.fit(run(), FRAME).save(folder / "saved")
    with zipfile.ZipFile(folder / "saved") as saved, zipfile.ZipFile(folder / "new", "w") as copy:
        for name in saved.namelist():
            copy.writestr(name, saved.read(name).replace(old.encode(), new.encode()))
    return folder / "new"


def test_the_tiny_model_keeps_the_contract():
    assert_conforms("model", "chronos", {"checkpoint": TINY})


def test_forecasts_are_the_librarys_medians():
    expected, _ = BaseChronosPipeline.from_pretrained(TINY).predict_quantiles(
        torch.tensor(FRAME["y"].to_numpy(), dtype=torch.float32), 7, quantile_levels=[0.5]
    )
    forecast = prequent.fit(run(), FRAME).forecast()["forecast"]
    np.testing.assert_allclose(forecast, expected.ravel(), rtol=1e-4)


def test_chronos_2_follows_a_known_column():
    promo = 1.0 * (np.random.default_rng(1).random(len(FRAME)) < 0.3)
    promo[-7:] = [0, 1, 0, 0, 1, 1, 0]
    frame = FRAME.assign(promo=promo, y=(FRAME["y"] + 8 * promo).mask(STEPS >= 293))
    run = prequent.Run(
        data={"target": "y", "known": ["promo"]}, horizon=7, forecasters={"it": "chronos"}
    )
    forecast = prequent.fit(run, frame).forecast()["forecast"]
    np.testing.assert_allclose(forecast, (FRAME["y"] + 8 * promo)[-7:], atol=1.5)


def test_a_large_level_costs_no_precision():
    low = prequent.fit(run(), FRAME).forecast()["forecast"]
    high = prequent.fit(run(), FRAME.assign(y=FRAME["y"] + 1e9)).forecast()["forecast"]
    np.testing.assert_allclose(high - 1e9, low, atol=1e-3)


def test_on_a_season_it_beats_naive_and_its_intervals_cover():
    result = prequent.backtest(run(levels=[80], metrics=["mae", "coverage"]), FRAME)
    overall = result.scores.query("step == 'all'").set_index(["forecaster", "metric"])["value"]
    assert not result.fallbacks
    assert overall["chronos", "mae"] < overall["naive", "mae"] / 3
    assert 0.65 < overall["chronos", "coverage_80"] < 0.95


def test_a_saved_file_naming_another_checkpoint_is_refused(tmp_path):
    with pytest.raises(prequent.InputError, match="not a trusted checkpoint"):
        prequent.load(edited(tmp_path, json.dumps(TINY), json.dumps(str(tmp_path))))


def test_a_saved_file_made_with_other_weights_is_refused(tmp_path):
    with pytest.raises(prequent.InputError, match="have changed"):
        prequent.load(edited(tmp_path, '"digest": "', '"digest": "0'))


def test_a_trusted_folder_is_read_but_only_as_safetensors(tmp_path, monkeypatch):
    good, other = tmp_path / "good", tmp_path / "other"
    for folder in good, other:
        BaseChronosPipeline.from_pretrained(TINY).model.save_pretrained(folder)
    (other / "model.safetensors").rename(other / "pytorch_model.bin")
    monkeypatch.setenv("PREQUENT_CHRONOS_CHECKPOINTS", f"{good},{other}")
    expected = prequent.fit(run(), FRAME).forecast()
    pd.testing.assert_frame_equal(prequent.fit(run(str(good)), FRAME).forecast(), expected)
    with pytest.raises(prequent.InputError, match=r"model\.safetensors"):
        prequent.fit(run(str(other)), FRAME)
