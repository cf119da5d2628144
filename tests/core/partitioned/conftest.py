import pytest

from prequent.partitioned import outline
from prequent_loaders.folder import partitions


@pytest.fixture(autouse=True)
def small_memory(monkeypatch):
    """A table of a few thousand rows is then one beyond memory."""
    monkeypatch.setattr(partitions, "PARTITION_ROWS", 1500)
    monkeypatch.setattr(outline, "SAMPLE_ROWS", 1500)
    monkeypatch.setattr(outline, "_SHOWN_SERIES", 9)
