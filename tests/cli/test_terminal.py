"""Names are shown, and never obeyed."""

import io
import re
import sys
import warnings
from pathlib import Path

import pandas as pd
import pytest

from prequent import Study
from synthetic import daily, panel, weekly_wave

CODE = "\x1b]0;title\x1b[2J\x9b2J"
SHOWN = r"\x1b]0;title\x1b[2J\x9b2J"
RUN = f"""\
data: {{path: data.csv, time: t, target: y, series: s}}
horizon: 2
forecasters: {{"f{SHOWN}": ridge}}
"""


@pytest.fixture(autouse=True)
def _run_file(tmp_path):
    series = dict.fromkeys([f"s{CODE}", "Zoë", "北店"], daily(weekly_wave(100)))
    panel(**series).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "run.yaml").write_text(RUN)


def without_styles(text):
    """Less the codes for colours and for redrawing the progress bars."""
    return re.sub(r"\x1b\[([\d;]*m|\?25[hl]|2K|1A)", "", text)


@pytest.mark.parametrize("terminal", ["0", "1"])
@pytest.mark.parametrize("command", ["run", "audit", "fit"])
def test_names_with_escape_codes_stay_text(prequent, monkeypatch, command, terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")
    code, out, err = prequent(f"{command} run.yaml --out out{CODE}")
    assert code == 0
    assert f"f{SHOWN}" in out
    assert not {"\x1b", "\x9b"} & set(without_styles(out + err))


def test_a_file_with_an_escape_code_stays_text_in_an_error(prequent):
    err = prequent(f"backtest {CODE}.yaml")[2]
    assert SHOWN in err
    assert "\x1b" not in err


@pytest.mark.filterwarnings("always")
def test_a_librarys_warning_and_a_traceback_stay_text(prequent, monkeypatch):
    def fit(*_):
        warnings.warn(CODE, stacklevel=1)
        raise ArithmeticError(CODE)

    monkeypatch.setattr(Study, "fit", fit)
    code, _, err = prequent("fit run.yaml")
    assert code == 1
    assert f"UserWarning: {SHOWN}" in err
    assert f"ArithmeticError: {SHOWN}" in err


def test_forecast_keeps_the_true_name_except_on_a_terminal(prequent, monkeypatch):
    prequent("fit run.yaml --out m")
    piped = prequent("forecast m --data data.csv")[1]
    prequent("forecast m --data data.csv --out next.csv")
    assert f"s{CODE}" in set(pd.read_csv(io.StringIO(piped))["series"])
    assert Path("next.csv").read_text(encoding="utf-8") == piped
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert prequent("forecast m --data data.csv")[1] == piped.replace(CODE, SHOWN)


def test_a_name_that_the_terminal_cannot_show_is_escaped(prequent, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stdout := io.TextIOWrapper(io.BytesIO(), "cp1252"))
        assert prequent("run run.yaml")[0] == 0
    shown = stdout.buffer.getvalue().decode("cp1252")
    assert "Zoë" in shown
    assert r"\u5317\u5e97" in shown
