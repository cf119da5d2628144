import runpy
import sys
import tomllib

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import prequent
from prequent import KINDS, InputError
from prequent_cli import authoring

FRAME = pd.DataFrame(
    {"time": pd.date_range("2024-01-01", periods=90), "value": 9 + np.sin(np.arange(90))}
)


def invoke(*arguments):
    app = typer.Typer()
    for command in (authoring.new_plugin, authoring.check, authoring.plugins, authoring.schema):
        app.command()(command)
    return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)


@pytest.fixture
def install(monkeypatch):
    """Makes a package's folder importable and its entry points visible, as installing it does."""
    modules = []

    def install(folder):
        project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        module = project["name"].replace("-", "_")
        info = folder / "src" / f"{module}-0.1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0.1.0\n")
        ((group, entries),) = project["entry-points"].items()
        ((name, value),) = entries.items()
        (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {value}\n")
        monkeypatch.syspath_prepend(folder / "src")
        modules.append(module)

    yield install
    for module in modules:
        sys.modules.pop(module, None)


@pytest.fixture
def model(tmp_path, install):
    """Installs the model `mine`, with a text of its code replaced."""
    invoke("new-plugin", "model", "mine", "--out", tmp_path / "mine")

    def edited(old="", new=""):
        (code,) = tmp_path.glob("mine/src/*/__init__.py")
        code.write_text(code.read_text().replace(old, new))
        install(tmp_path / "mine")

    return edited


def backtest(name):
    run = prequent.Run(data={"target": "value"}, horizon=2, forecasters={"one": name})
    return prequent.backtest(run, FRAME)


def listed(name):
    return next(line for line in invoke("plugins").stdout.splitlines() if f"  {name} " in line)


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_plugin_passes_its_own_test_and_works_in_a_run(kind, tmp_path, install):
    invoke("new-plugin", KINDS[kind], "my-own", "--out", tmp_path)
    install(tmp_path)
    (tests,) = tmp_path.glob("tests/test_*.py")
    own_test = runpy.run_path(str(tests))["test_default_options_keep_the_contract"]
    own_test(*[tmp_path][: own_test.__code__.co_argcount])

    FRAME.to_csv(tmp_path / "data.csv", index=False)
    key = {"transform": "transforms", "feature": "features", "tuner": "tune"}.get(kind, kind)
    run = prequent.Run(
        data={
            "path": "data.csv",
            "target": "value",
            "reader": "my-own" if key == "reader" else None,
            "loader": "my-own" if key == "loader" else "table",
            "totals": [[]] if kind == "reconciler" else [],
        },
        reconcile="my-own" if kind == "reconciler" else None,
        levels=[80] if kind == "interval" else [],
        observers=["my-own"] if kind == "observer" else [],
        horizon=4,
        metrics=["my-own"] if kind == "metric" else [],
        forecasters={
            "ridge": {"model": "ridge"}
            | ({key: "my-own"} if key in prequent.Forecaster.model_fields else {})
        },
    )
    recipe = kind == "recipe" and prequent.Registry().build(prequent.Recipe, "my-own")
    (tmp_path / "run.yaml").write_text(recipe.text() if recipe else run.to_yaml())
    result = prequent.backtest(prequent.Run.from_yaml(tmp_path / "run.yaml"))
    assert "my-own" in result.run.to_yaml()
    assert not result.fallbacks
    assert np.isfinite(result.scores["value"]).all()


def test_a_file_in_the_way_stops_new_plugin_before_it_writes(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        invoke("new-plugin", "model", "mine", "--out", tmp_path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("README.md", "mine")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new-plugin", "modle", "mine"], "Did you mean 'model'"),
        (["new-plugin", "model", "../up"], "cannot name a plugin"),
        (["new-plugin", "model", "ridge"], "prequent already has"),
        (["check", "model", "rigde"], "Did you mean 'ridge'"),
        (["check", "model", "ridge", "--options", "{alhpa: 1}"], "Did you mean 'alpha'"),
        (["check", "model", "ridge", "--options", "{alpha"], "not a YAML mapping"),
        (["check", "model", "ridge", "--options", "alpha=1"], "not a YAML mapping"),
        (["check", "model", "ridge", "--sample", "a.csv"], "for readers"),
        (["check", "reader", "csv", "--sample", "a.csv"], "no sample file"),
        (["plugins", "rigde"], "Did you mean 'ridge'"),
    ],
)
def test_bad_input_is_refused_with_the_remedy(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        invoke(*arguments)


def test_check_exits_0_on_a_sound_plugin():
    result = invoke("check", "models", "ridge", "--options", "{alpha: 1e2}")
    assert result.exit_code == 0
    assert "pass  no look-ahead" in result.stdout


def test_check_exits_1_and_names_the_failed_check(model):
    model("return recent[:, -1:]", "return recent.mean()")
    result = invoke("check", "model", "mine")
    assert result.exit_code == 1
    assert "FAIL  no look-ahead" in result.stdout


def test_plugins_shows_options_and_leaves_brackets_alone(model):
    model("The last value", "[bold]The[/] last value")
    assert "[bold]The[/] last value" in listed("mine")
    shown = invoke("plugins", "mine").stdout
    assert "a model from prequent-mine-model 0.1.0" in shown
    assert "steps: integer >= 1, <= 10000 [12]\n      How many steps back" in shown


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("import numpy as np", "import absent_library", "No module named 'absent_library'"),
        ("import numpy as np", "raise SystemExit(3)", "SystemExit"),
        ("import numpy as np", "raise ModuleNotFoundError(name='jax')", "`jax` extra"),
        ("def prequent_models", "def prequent_modles", "prequent_modles"),
        ("def predict", "def forecast", "does not define predict"),
    ],
)
def test_a_broken_plugin_spoils_only_the_runs_that_name_it(model, old, new, why):
    model(old, new)
    assert "one" in backtest("ridge").outcomes
    with pytest.raises(InputError, match=why):
        backtest("mine")
    assert why in listed("mine")
    assert why in invoke("plugins", "mine").stdout
    assert why in invoke("schema").stdout


def test_two_packages_claiming_a_name_are_an_error_naming_both(model, install, tmp_path):
    invoke("new-plugin", "model", "rival", "--out", tmp_path / "rival")
    project = tmp_path / "rival" / "pyproject.toml"
    project.write_text(project.read_text().replace("\nrival =", "\nmine ="))
    install(project.parent)
    model()
    with pytest.raises(InputError) as refusal:
        backtest("mine")
    for package in ("prequent-mine-model", "prequent-rival-model"):
        assert package in str(refusal.value)
        assert package in listed("mine")
