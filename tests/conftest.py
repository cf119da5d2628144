import os
from pathlib import Path

import pytest

# Tests run in several processes, each of which would otherwise start a BLAS thread a core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# No test may log to the tracker of whoever runs it.
for setting in ("TRACKING_URI", "EXPERIMENT_NAME", "EXPERIMENT_ID", "RUN_ID"):
    os.environ.pop(f"MLFLOW_{setting}", None)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data sets, which are not the project's to redistribute."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PREQUENT_DATA", default))
    if not folder.is_dir():
        pytest.skip("the real data sets are absent: set PREQUENT_DATA to their folder")
    return folder
