"""Whole processes on a bare install, with no extras: the median of five runs, after one to warm up.

demo     `prequent demo` against importing statsmodels.api
import   importing Prequent against importing pandas
"""

import subprocess
import sys
from pathlib import Path

from measures import Measure, timed

PROJECT = Path(__file__).absolute().parents[1]
BARE = Path("bare")


def demo_prequent():
    return _median("prequent", "demo")


def demo_statsmodels():
    return _median("python", "-c", "import statsmodels.api")


def import_prequent():
    return _median("python", "-c", "import prequent")


def import_pandas():
    return _median("python", "-c", "import pandas")


def _median(program, *arguments):
    if not BARE.exists():
        _run(sys.executable, "-m", "uv", "venv", "--python", sys.executable, BARE)
        install = ["pip", "install", "--compile-bytecode", "--python", BARE, PROJECT]
        _run(sys.executable, "-m", "uv", *install, "--reinstall-package", "prequent")
    _run(BARE / "bin" / program, *arguments)
    return Measure(timed(lambda: _run(BARE / "bin" / program, *arguments), repeats=5)[1])


def _run(*command):
    subprocess.run(command, capture_output=True, check=True)
