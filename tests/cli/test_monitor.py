"""`prequent monitor`: its file, its output and its exit code."""

from pathlib import Path

import pandas as pd
import pytest

from prequent import fit
from synthetic import daily, panel, run_of, weekly_wave

COMMAND = "monitor model.prequent --data new.csv --out health.csv"


@pytest.fixture
def frame(tmp_path):
    frame = panel(**{name: daily(weekly_wave(300, len(name))) for name in ("a", "=1+1")})
    run = run_of(data={"series": "s"}, levels=[80])
    fit(run, frame[frame["t"] < "2020-07-01"], workers=1).save(tmp_path / "model.prequent")
    frame.to_csv(tmp_path / "new.csv", index=False)
    return frame


def test_it_exits_0_on_sound_data_and_1_once_a_sensor_sticks(prequent, frame):
    code, out, _ = prequent(COMMAND)
    assert (code, out.splitlines()[-1]) == (0, "0 of 10 checks failed.")
    health = pd.read_csv("health.csv")
    assert list(health) == ["series", "check", "passed", "detail"]
    assert set(health["series"]) == {"a", "'=1+1"}
    assert health["passed"].all()

    frame.loc[260:299, "y"] = frame["y"][260]
    frame.to_csv("new.csv", index=False)
    code, out, _ = prequent(COMMAND)
    assert code == 1
    assert "FAIL  a, stuck: 'y' stayed at" in out
    failed = pd.read_csv("health.csv").query("not passed")
    assert set(failed["series"]) == {"a"}
    assert "stuck" in set(failed["check"])


def test_old_data_fails_with_a_maximum_age(prequent, frame):
    code, out, _ = prequent(f"{COMMAND} --max-age 2d")
    assert (code, out.splitlines()[-1]) == (1, "2 of 10 checks failed.")


def test_bad_input_exits_2_and_no_file_of_the_users_is_replaced(prequent, frame):
    Path("health.csv").write_text("mine")
    assert prequent(COMMAND)[0] == 2
    assert Path("health.csv").read_text() == "mine"
    frame.drop(columns="t").to_csv("new.csv", index=False)
    code, _, errors = prequent("monitor model.prequent --data new.csv")
    assert code == 2
    assert "no column 't'" in errors
