"""Kernels of a small package, each run in a process of its own."""

import os
import subprocess
import sys

import pytest

from prequent_kernels.folder import private_folder

OUTER = """
from inner import factor
from prequent_kernels import kernel

@kernel
def scaled(value):
    return factor() * value
"""
INNER = """
from prequent_kernels import routine

@routine
def factor():
    return {}
"""
REPORT = "from outer import scaled; print(scaled(7), len(scaled.stats.cache_hits))"

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the folder's owner cannot be checked")


@pytest.fixture
def run(tmp_path):
    """The kernel's answer, and whether it came from a cache. Only `temporary` can be written."""
    (tmp_path / "outer.py").write_text(OUTER)
    (tmp_path / "temporary").mkdir()
    # A file where a folder is wanted stops the superuser too, as permissions do not.
    (blocked := tmp_path / "__pycache__").touch()
    places = {"HOME": blocked, "XDG_CACHE_HOME": blocked, "TMPDIR": tmp_path / "temporary"}
    environment = {**os.environ, "NUMBA_CACHE_DIR": "", **places}

    def started(factor):
        (tmp_path / "inner.py").write_text(INNER.format(factor))
        command = [sys.executable, "-c", REPORT]
        output = subprocess.check_output(command, cwd=tmp_path, env=environment)
        return tuple(map(int, output.split()))

    return started


@pytest.mark.lowest
def test_a_read_only_install_is_cached_until_a_routine_in_another_file_changes(run):
    assert [run(2), run(2), run(3)] == [(14, 0), (14, 1), (21, 0)]


def test_with_nowhere_to_write_a_kernel_still_runs(run, tmp_path):
    (tmp_path / f"temporary/prequent-kernels-{os.geteuid()}").touch()
    assert run(2) == (14, 0)


def test_a_folder_that_others_can_write_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    private_folder().chmod(0o777)
    assert private_folder() is None
