"""No command costs the user a file or an earlier run."""

import errno
import json
import os
import shutil
import time
from pathlib import Path

import pandas as pd
import pytest

from prequent import Study
from synthetic import daily, weekly_wave

RUN = "data: {path: data.csv, target: y}\nhorizon: 2\nforecasters: {mine: ridge}\n"
OWN = "mine,own\n1,2\n"


@pytest.fixture(autouse=True)
def _run_file(tmp_path):
    daily(weekly_wave(100)).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "first.yaml").write_text(RUN)
    (tmp_path / "second.yaml").write_text(RUN.replace("horizon: 2", "horizon: 3"))


@pytest.fixture
def first(prequent):
    """The files of a good run, which is in `out`."""
    assert prequent("run first.yaml --out out")[0] == 0
    return contents("out")


@pytest.fixture
def in_training(monkeypatch):
    """Has something happen once, as the next fit on all the data starts."""

    def arrange(happen):
        fit = Study.fit

        def fit_later(*arguments):
            monkeypatch.setattr(Study, "fit", fit)
            happen()
            return fit(*arguments)

        monkeypatch.setattr(Study, "fit", fit_later)

    return arrange


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def horizon_in(folder):
    """The one horizon that all of a run's files have."""
    described = json.loads(Path(folder, "run.json").read_text())
    tables = (pd.read_csv(Path(folder, name)) for name in ("backtest.csv", "forecast.csv"))
    (horizon,) = {described["run"]["horizon"], *(table["step"].max() for table in tables)}
    return horizon


def drop_hashes(folder):
    """As release 0.1.0 left a folder."""
    shutil.rmtree(Path(folder, ".prequent-files"), ignore_errors=True)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("run first.yaml --out .", "scores.csv"),
        ("run first.yaml --out .", "forecast.csv"),
        ("run data.csv --target y --horizon 1 --out .", "report.html"),
        ("backtest first.yaml --out .", "run.json"),
        ("demo --out .", "demo-co2.csv"),
        ("audit first.yaml --out .", "audit.csv"),
        ("fit first.yaml --out notes.txt", "notes.txt"),
    ],
)
def test_a_file_of_the_users_is_refused_before_training(prequent, tmp_path, line, name):
    Path(name).write_text(OWN)
    before = sorted(tmp_path.iterdir())
    code, out, err = prequent(line)
    assert (code, out) == (2, "")
    assert f"{name} was not written by this command" in err
    assert "done after" not in err
    assert Path(name).read_text() == OWN
    assert sorted(tmp_path.iterdir()) == before


def test_another_programs_run_json_vouches_for_nothing(prequent):
    Path("run.json").write_text('{"files": ["forecast.csv"]}')
    Path("forecast.csv").write_text(OWN)
    before = contents(".")
    assert prequent("backtest first.yaml --out .")[0] == 2
    assert contents(".") == before


@pytest.mark.parametrize("line", ["fit first.yaml --out link", "init carbon --out link"])
def test_a_link_is_not_replaced(prequent, line):
    Path("link").symlink_to("elsewhere")
    assert prequent(line)[0] == 2
    assert Path("link").is_symlink()


@pytest.mark.parametrize("name", ["scores.csv", "run.json", "model.prequent"])
def test_a_result_that_was_edited_is_the_users(prequent, first, name):
    Path("out", name).write_bytes(first[name] + b"\n")
    assert prequent("run second.yaml --out out")[0] == 2
    assert contents("out") == first | {name: first[name] + b"\n"}


def test_an_edited_result_that_is_not_in_the_way_is_not_moved(prequent, first):
    Path("out/forecast.csv").write_text(OWN)
    assert prequent("backtest second.yaml --out out")[0] == 0
    assert Path("out/forecast.csv").read_text() == OWN
    assert contents("out/earlier") == {"model.prequent": first["model.prequent"]}


@pytest.mark.parametrize("own", ["out/earlier", "out/earlier/forecast.csv"])
def test_setting_results_aside_spares_the_users_earlier(prequent, first, own):
    Path(own).parent.mkdir(exist_ok=True)
    Path(own).write_text(OWN)
    assert prequent("backtest second.yaml --out out")[0] == 0
    assert Path(own).read_text() == OWN
    assert contents("out/earlier-2")["forecast.csv"] == first["forecast.csv"]


@pytest.mark.parametrize(("age", "text"), [(-60, "forecaster,note\n"), (60, OWN)])
def test_a_folder_without_hashes_is_used_again_unless_a_file_was_changed(
    prequent, first, age, text
):
    drop_hashes("out")
    shutil.copytree("out", "changed")
    Path("changed/scores.csv").write_text(text)
    os.utime("changed/scores.csv", (time.time() - age,) * 2)
    assert prequent("run second.yaml --out changed")[0] == 2
    assert prequent("run second.yaml --out out")[0] == 0
    assert horizon_in("out") == 3


def test_fit_forecast_and_audit_replace_their_own_output_until_it_is_edited(prequent):
    forecast = "forecast m --data data.csv --out next.csv"
    for name, steps in [("first", 2), ("second", 3), ("first", 2)]:
        for line in (f"fit {name}.yaml --out m", forecast, f"audit {name}.yaml --out ."):
            assert prequent(line)[0] == 0
        assert len(pd.read_csv("next.csv")) == steps
        if name == "second":
            drop_hashes(".")
    Path("next.csv").write_text(Path("next.csv").read_text() + "adjusted\n")
    assert prequent(forecast)[0] == 2
    assert Path("next.csv").read_text().endswith("adjusted\n")


def test_a_forecast_replaces_a_runs_forecast_and_no_other_file(prequent, first):
    Path("own.csv").write_text(OWN)
    daily(weekly_wave(105)).to_csv("data.csv", index=False)
    codes = [
        prequent(f"forecast out --data data.csv --out {path}")[0]
        for path in ("own.csv", "out/scores.csv", "out/forecast.csv")
    ]
    assert codes == [2, 2, 0]
    assert prequent("run second.yaml --out out")[0] == 0


def test_a_file_that_appears_in_training_stays_and_so_does_the_run(prequent, in_training):
    in_training(lambda: Path("out/scores.csv").write_text(OWN))
    code, _, err = prequent("run first.yaml --out out")
    assert code == 1
    assert "unplaced" in err.splitlines()[-1]
    assert contents("out") == {"scores.csv": OWN.encode()}
    assert horizon_in("out/unplaced") == 2


def test_a_file_that_appears_in_a_fit_stays_and_so_does_the_model(prequent, in_training):
    in_training(lambda: Path("m.prequent").write_text(OWN))
    assert prequent("fit first.yaml --out m.prequent")[0] == 1
    assert Path("m.prequent").read_text() == OWN
    assert prequent("forecast m-2.prequent --data data.csv")[0] == 0


def test_incomplete_runs_go_into_a_subfolder_with_a_run_file_that_works(
    prequent, first, monkeypatch
):
    daily(weekly_wave(20)).to_csv("data.csv", index=False)
    monkeypatch.setattr(Study, "fit", lambda *_: 1 / 0)
    for _ in range(2):
        assert prequent("run data.csv --target y --horizon 1 --out out")[0] == 1
        assert contents("out") == first
    assert [path.name for path in Path("out").glob("incomplete*")] == ["incomplete"]
    assert prequent("backtest out/incomplete/run.yaml --out again")[0] == 0


@pytest.mark.lowest
def test_a_second_run_on_a_folder_is_refused(prequent, in_training):
    second = []
    in_training(lambda: second.extend(prequent("run second.yaml --out out")))
    assert prequent("run first.yaml --out out")[0] == 0
    assert second[0] == 2
    assert "Another run is using out" in second[2]
    assert horizon_in("out") == 2


@pytest.mark.parametrize("room", [0, 4, 6, 8])
def test_a_full_disk_leaves_the_earlier_run_and_prints_the_scores(
    prequent, first, monkeypatch, room
):
    written = []

    def fsync(file):
        written.append(file)
        if len(written) > room:
            raise OSError(errno.ENOSPC, "No space left on device")

    kept = sorted(Path("out").rglob("*"))
    monkeypatch.setattr(os, "fsync", fsync)
    code, out, err = prequent("run second.yaml --out out")
    assert code == 1
    assert "No space left" in err.splitlines()[-1]
    assert "with skill against" in out
    assert contents("out") == first
    shutil.rmtree("out/.prequent-files/run")
    assert sorted(Path("out").rglob("*")) == kept


@pytest.mark.parametrize("name", ["backtest.csv", "forecast.csv", "run.json"])
def test_a_result_that_is_open_in_excel_leaves_both_runs_whole(prequent, first, monkeypatch, name):
    replace = os.replace

    def as_on_windows(source, target):
        if Path("out", name) in (Path(source), Path(target)):
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    code, out, err = prequent("run second.yaml --out out")
    assert code == 1
    assert f"{name} is open in another program" in err
    assert "with skill against" in out
    assert contents("out") == first
    assert horizon_in("out/unplaced") == 3
