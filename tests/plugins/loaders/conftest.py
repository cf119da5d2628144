import pytest

from prequent import Data, Registry
from synthetic import load


@pytest.fixture(scope="session")
def registry():
    return Registry()


@pytest.fixture
def loaded(registry, tmp_path):
    """Load a frame, or the text of a CSV file, whose target is `y`."""

    def run(table, horizon=2, layout=None, **keys):
        if isinstance(table, str):
            (tmp_path / "table.csv").write_text(table, encoding="utf-8")
            keys["path"], table = str(tmp_path / "table.csv"), None
        return load(Data(**{"target": "y", **keys}), horizon, registry, table, layout)

    return run
