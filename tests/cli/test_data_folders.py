"""The command line takes a folder of Parquet files where it takes a file."""

import numpy as np
import pandas as pd
import pytest

RUN = """
data: {path: sales, target: y, series: store}
horizon: 3
forecasters: {last: {model: naive}}
"""


@pytest.fixture
def sales(tmp_path):
    days = pd.date_range("2024-01-01", periods=80)
    y = np.random.default_rng(0).normal(50, 5, 160)
    frame = pd.DataFrame({"store": np.repeat(["007", "008"], 80), "day": [*days] * 2, "y": y})
    frame.to_parquet(tmp_path / "sales", partition_cols=["store"])
    frame.to_parquet(tmp_path / "sales.parquet")
    (tmp_path / "run.yaml").write_text(RUN)


def test_a_saved_forecaster_reads_a_folder_as_it_does_a_file(prequent, sales):
    assert prequent("fit run.yaml --out model.prequent")[0] == 0
    for command, expected in (("forecast", "2024-03-23"), ("monitor", "checks failed")):
        code, out, _ = prequent(f"{command} model.prequent --data sales")
        assert (code, out) == prequent(f"{command} model.prequent --data sales.parquet")[:2]
        assert expected in out
        assert "007" in out


@pytest.mark.parametrize(
    "line",
    [
        "run run.yaml --out sales/results",
        "run run.yaml --out sales",
        "fit run.yaml --out sales/store=007/model.prequent",
    ],
)
def test_outputs_inside_the_data_folder_are_refused(prequent, sales, tmp_path, line):
    before = sorted((tmp_path / "sales").rglob("*"))
    code, _, errors = prequent(line)
    assert code == 2
    assert "inside the data folder" in " ".join(errors.split())
    assert sorted((tmp_path / "sales").rglob("*")) == before
