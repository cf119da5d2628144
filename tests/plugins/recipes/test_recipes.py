import re

import pandas as pd
import pytest

import prequent
from prequent import Recipe, Registry, Run
from prequent_verify import beside_published, judge
from synthetic import random_walk

FOLDERS = {name: name for name in ("oxygen", "csi300", "battery", "carbon")} | {
    "direction": "stocks"
}


@pytest.fixture
def recipe_run(data_dir, tmp_path):
    def run_of(name, *only):
        for path in (data_dir / FOLDERS[name]).iterdir():
            (tmp_path / path.name).symlink_to(path)
        (tmp_path / "run.yaml").write_text(Registry().build(Recipe, name).text(), encoding="utf-8")
        run = Run.from_yaml(tmp_path / "run.yaml")
        chosen = {name: run.forecasters[name] for name in only or run.forecasters}
        return run.model_copy(update={"forecasters": chosen})

    return run_of


def quick(forecaster):
    """Ridge stands in for a network, each of which would take seconds to compile."""
    keys = forecaster.model_dump(exclude_unset=True)
    if Registry().load("model", forecaster.model.name).__module__.split(".")[1] == "networks":
        keys["model"] = "ridge"
    if forecaster.tune and forecaster.tune.name == "tpe":
        keys["tune"] |= {"trials": 2, "folds": 1}
    return keys


@pytest.mark.parametrize("name", FOLDERS)
def test_a_run_of_a_recipe_gives_a_figure_beside_each_published_one(name, tmp_path):
    recipe = Registry().build(Recipe, name)
    assert re.search("^# Data: ", recipe.text(), re.MULTILINE)
    (tmp_path / "run.yaml").write_text(recipe.text(), encoding="utf-8")
    run = Run.from_yaml(tmp_path / "run.yaml")
    columns = (run.data.target, *run.data.past)
    frame = pd.DataFrame(
        {each: random_walk(1500 if name == "oxygen" else 200, n) for n, each in enumerate(columns)}
    )
    keys = run.model_dump(exclude_unset=True) | {
        "data": {"target": run.data.target, "past": run.data.past},
        "backtest": {"test": 30},
    }
    study = prequent.Study(Run(**keys), frame)
    study.check()
    keys["forecasters"] = {key: quick(each) for key, each in run.forecasters.items()}
    result = study.with_run(Run(**keys)).backtest()
    assert not result.fallbacks
    assert {*result.lookahead} == {key for key in run.forecasters if key.endswith("-lookahead")}
    table = beside_published(result)
    assert len(table) == len(recipe.published) > 0
    assert table["honest"].notna().all()
    twinned = (table["model"] + "-lookahead").isin(run.forecasters)
    assert table["lookahead"].notna().equals(twinned)


@pytest.mark.parametrize(
    ("name", "origins"), [("oxygen", 7015), ("csi300", 254), ("carbon", 107), ("direction", 105)]
)
def test_a_recipe_suits_its_data_and_tests_the_studys_span(recipe_run, name, origins):
    run = recipe_run(name)
    study = prequent.Study(run)
    study.check()
    assert (
        len(study.with_run(run.model_copy(update={"forecasters": {}})).backtest().origins)
        == origins
    )


def test_day_ahead_forecasts_whole_days_and_beats_the_day_before(data_dir, tmp_path):
    (tmp_path / "epf_np.parquet").symlink_to(data_dir / "suite/epf_np.parquet")
    text = Registry().build(Recipe, "day_ahead").text()
    text = text.replace("test: 17472", "test: 1344").replace("refit: 1 ", "refit: 28 ")
    (tmp_path / "run.yaml").write_text(text, encoding="utf-8")
    result = prequent.backtest(Run.from_yaml(tmp_path / "run.yaml"))
    assert (result.forecasts["time"].dt.hour == result.forecasts["step"] - 1).all()
    assert result.best == "spans"


def test_whole_series_emd_seems_to_beat_naive_on_csi_300(recipe_run):
    result = prequent.backtest(recipe_run("csi300", "emd-xgboost-lookahead"))
    row = beside_published(result).query("model == 'emd-xgboost' and metric == 'rmse'").iloc[0]
    assert row["baseline"] == pytest.approx(52.54, abs=0.005)
    assert row["lookahead"] < 0.7 * row["baseline"]
    assert judge(result).sentence == "No forecaster beats naive on this data."


def test_the_real_gain_on_the_peconic_river_is_found(recipe_run):
    comparisons = judge(prequent.backtest(recipe_run("oxygen", "stl-ridge"))).comparisons
    assert comparisons.query("step == 4")["p_value"].item() < 0.001
