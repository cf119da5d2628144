"""A live forecast over partitions, from Python and from the command line."""

import io
import json
import shutil

import pandas as pd
import pytest

import prequent
from prequent import InputError, Progress, Run
from prequent_cli import running
from prequent_cli.main import main
from stores import KEYS, sales, stored


def ordered(table):
    return table.sort_values(["series", "step"], ignore_index=True)


@pytest.mark.parametrize(
    "forecaster",
    [
        {"model": "theta"},
        {"model": "ridge", "transforms": ["boxplot"]},
        {"model": {"name": "ensemble", "members": ["naive", {"model": "ridge", "pool": False}]}},
    ],
)
def test_a_saved_forecaster_gives_what_one_fitted_in_memory_does(tmp_path, forecaster):
    newer = sales(ragged=True)
    frame, keys = (
        newer[newer["day"] < "2024-05-20"],
        {"horizon": 7, "forecasters": {"f": forecaster}},
    )
    fitted = prequent.fit(Run(data=KEYS | {"path": stored(frame, tmp_path / "old")}, **keys))
    whole = prequent.fit(Run(data=KEYS, **keys), frame)
    pd.testing.assert_frame_equal(ordered(fitted.forecast()), ordered(whole.forecast()))
    pd.testing.assert_frame_equal(fitted.profile().sort_index(), whole.profile().sort_index())
    opened, wanted = prequent.load(io.BytesIO(fitted.to_bytes())), ordered(whole.forecast(newer))
    for data in (newer, stored(newer, tmp_path / "new")):
        pd.testing.assert_frame_equal(ordered(opened.forecast(data)), wanted)
    files = opened.forecast_files(tmp_path / "out", tmp_path / "new")
    assert len(files["forecast"]) > 2
    pd.testing.assert_frame_equal(ordered(pd.read_parquet(tmp_path / "out")), wanted)


def test_a_future_value_that_one_partition_lacks_is_refused_before_training(tmp_path):
    frame = sales()
    frame.loc[frame["day"] > "2024-05-22", "y"] = None
    frame.loc[(frame["id"] == "s040") & (frame["day"] == "2024-05-25"), "price"] = None
    data = KEYS | {"known": ["price"], "path": stored(frame, tmp_path / "sales")}
    study = prequent.Study(Run(data=data, horizon=7, forecasters={}))
    with pytest.raises(InputError, match="'s040'"):
        study.check_future()


def test_a_resumed_run_redoes_no_partition_unless_the_data_has_changed(tmp_path):
    frame, forecasters = sales(), {"f": {"model": "theta"}, "g": {"model": "ridge"}}
    data = KEYS | {"path": stored(frame, tmp_path / "sales")}
    run = Run(data=data, horizon=7, forecasters=forecasters, backtest={"test": 7})
    host, events = {"folder": tmp_path / "work", "resume": True}, []
    first = prequent.backtest(run, **host)
    again = prequent.backtest(run, **host, on_event=events.append)
    assert again.files == first.files
    pd.testing.assert_frame_equal(again.scores, first.scores)
    last = {each.forecaster: (each.done, each.total) for each in events if type(each) is Progress}
    count = first.partitioned.partitions
    assert (last["f"], last["g"]) == ((count, count), (2 * count, 2 * count))

    (file,) = (tmp_path / "sales" / "store=n5").iterdir()
    (part := pd.read_parquet(file)).assign(y=part["y"] + 5 * part["price"]).to_parquet(file)
    changed, fresh = prequent.backtest(run, **host), prequent.backtest(run)
    pd.testing.assert_frame_equal(changed.scores, fresh.scores)
    assert changed.score("g") != first.score("g")


@pytest.fixture
def command(capsys, monkeypatch):
    def run(*arguments, code=0):
        monkeypatch.setattr("sys.argv", ["prequent", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        said = capsys.readouterr()
        assert (stopped.value.code or 0) == code, said.err
        return said.out + said.err

    return run


def run_file(tmp_path, frame, name, **data):
    data = KEYS | data | {"path": stored(frame, tmp_path / name)}
    keys = {"levels": [80], "questions": {"week": {"total": 7}}, "backtest": {"test": 7}}
    run = {"data": data, "horizon": 7, "forecasters": {"ridge": {"model": "ridge"}}, **keys}
    (file := tmp_path / f"{name}.yaml").write_text(json.dumps(run))
    return file


def test_the_command_writes_folders_of_parquet_and_a_smaller_run_leaves_none_of_them_over(
    tmp_path, command
):
    out = tmp_path / "out"
    said = command("run", run_file(tmp_path, sales(), "large"), "--out", out)
    assert str(out / "backtest") in said
    assert "over 48 origins" in said
    live = ordered(pd.read_parquet(out / "forecast"))
    assert len(live) == 48 * 7
    assert len(pd.read_parquet(out / "answers")) == 48
    command("forecast", out, "--data", tmp_path / "large", "--out", tmp_path / "f" / "f.csv")
    again = ordered(pd.read_csv(tmp_path / "f" / "f.csv"))
    pd.testing.assert_frame_equal(again[["forecast", "lo_80"]], live[["forecast", "lo_80"]])
    assert len(pd.read_csv(tmp_path / "f" / "answers.csv")) == 48

    command("run", run_file(tmp_path, sales(30), "smaller"), "--out", out)
    for table in ("backtest", "forecast", "series_scores", "answers", "backtest_answers"):
        assert pd.read_parquet(out / table)["series"].nunique() == 30
    assert not list(out.glob("earlier*")) + list(out.glob(".*/**/*.parquet"))


def test_several_targets_share_the_folders(tmp_path, command):
    file = run_file(tmp_path, sales(), "two", target=["y", "price"])
    command("run", file, "--out", tmp_path / "out")
    counts = pd.read_parquet(tmp_path / "out" / "forecast")["target"].value_counts()
    assert counts.to_dict() == {"y": 48 * 7, "price": 48 * 7}


def test_runs_that_are_large_and_small_in_turn_leave_each_table_whole_or_absent(tmp_path, command):
    out, small = tmp_path / "out", run_file(tmp_path, sales(3), "small")
    for count in (48, 30):
        command("run", run_file(tmp_path, sales(count), f"large{count}"), "--out", out)
        shutil.rmtree(out / ".prequent-files") if count == 48 else None  # As a copy may lack it.
        command("run", small, "--out", out)
        assert len(pd.read_parquet(out / "earlier" / "forecast")) == count * 7
        assert not (out / "forecast").exists()


@pytest.mark.parametrize("name", ["forecast", "backtest/part-00099.parquet"])
def test_ones_own_file_where_a_large_table_goes_is_refused_before_training(tmp_path, command, name):
    (own := tmp_path / "out" / name).parent.mkdir(parents=True)
    own.write_text("mine")
    said = command("run", run_file(tmp_path, sales(), "large"), "--out", tmp_path / "out", code=2)
    assert str(own) in said
    assert own.read_text() == "mine"


def test_a_run_that_is_put_aside_says_where_its_forecast_is(tmp_path, command, monkeypatch):
    out, judge = tmp_path / "out", running.judge
    monkeypatch.setattr(
        running, "judge", lambda found: (out / "scores.csv").touch() or judge(found)
    )
    said = command("run", run_file(tmp_path, sales(), "large"), "--out", out, code=1)
    assert f"All are in {out / 'unplaced' / 'forecast'}." in said


def test_a_target_that_fits_in_memory_keeps_its_tables_beside_one_that_does_not(tmp_path, command):
    frame, out = sales(), tmp_path / "out"
    frame["rare"] = frame["price"].where(frame["id"] < "s004")
    said = command("run", run_file(tmp_path, frame, "two", target=["y", "rare"]), "--out", out)
    assert "Below are a few series." in said
    for table in ("backtest", "forecast", "series_scores", "answers", "backtest_answers"):
        assert pd.read_parquet(out / table)["series"].nunique() == 48
        found = pd.read_csv(out / f"{table}.csv").groupby("target")["series"].nunique()
        assert found.to_dict() == {"rare": 4}
