import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
SCRIPT = """
import sweep, sweep_doors
print(sweep.lacking([*sweep.subjects(), ("reader", "new"), ("command", "newer")]))
print(*sweep_doors.reader("tsf", "panel", 400, False))
"""


def test_the_sweep_can_run_every_reader_and_command_and_names_one_that_it_cannot():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=BENCHMARKS, capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines() == ["['new', 'newer']", "api loaded"]
