import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.xdist_group("packaging")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as zipped:
        zipped.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_holds_every_file_of_every_package(unpacked):
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for package in settings["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        files = [each for each in (ROOT / package).rglob("*.*") if "__pycache__" not in each.parts]
        assert files
        assert all(
            (unpacked / each.relative_to((ROOT / package).parent)).exists() for each in files
        )


def test_the_demo_runs_from_the_wheel_without_the_extras(unpacked, tmp_path):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['jax', 'flax', 'xgboost', 'distributed']))\n"
        f"import prequent_cli.main as cli; assert cli.__file__.startswith({str(unpacked)!r})\n"
        "cli.main()"
    )
    ended = subprocess.run(
        [sys.executable, "-c", script, "demo"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(unpacked)},
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stderr
    assert "ridge beats naive on this data" in ended.stdout
    assert "lstm" not in ended.stdout
    assert len(pd.read_csv(tmp_path / "prequent-out/forecast.csv")) == 8
