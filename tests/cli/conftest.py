import sys

import pytest

from prequent_cli.main import main


@pytest.fixture
def prequent(tmp_path, monkeypatch, capsys):
    """Runs a command line in `tmp_path`, and gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["prequent", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return call
