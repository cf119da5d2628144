from importlib import metadata

import pandas as pd
import pytest

from prequent import KINDS
from prequent_verify.conformance import check_plugin

BUILT_INS = [
    (kind, entry.name)
    for kind, plural in KINDS.items()
    for entry in metadata.distribution("prequent").entry_points.select(group=f"prequent.{plural}")
    # One needs a download and the other a store, so their own tests check them.
    if entry.name not in ("chronos", "mlflow")
]
# The defaults pass too, but take several times as long.
SMALL = {"hidden": 4, "epochs": 1}
OPTIONS = {
    **dict.fromkeys(("lstm", "gru", "tcn", "mlp"), SMALL),
    "dlinear": {"epochs": 1},
    "attention": SMALL | {"attention_layers": 1},
    "lstm_attention_r": SMALL | {"layers": 1, "attention_layers": 1},
    "lags": {"steps": [2, 7]},
    "rolling": {"steps": [2, 7]},
    "sklearn": {"max_iter": 5},
    "stepwise": {"networks": 1},
    "xgboost": {"n_estimators": 5},
}
NETWORKS = ("mlp", "lstm", "gru", "tcn", "dlinear", "attention", "lstm_attention_r")
WITH_QUANTILES = {"arima", "auto", "ets", "stepwise", "xgboost", *NETWORKS}


@pytest.mark.parametrize(("kind", "name"), BUILT_INS)
def test_a_built_in_keeps_its_contract(kind, name):
    checks = check_plugin(kind, name, OPTIONS.get(name))
    assert [each for each in checks if not each.passed] == []
    assert ("own quantiles" in [each.name for each in checks]) == (name in WITH_QUANTILES)


@pytest.mark.parametrize(
    ("name", "write"), [("csv", "to_csv"), ("excel", "to_excel"), ("parquet", "to_parquet")]
)
def test_a_reader_given_a_sample_reads_it(name, write, tmp_path):
    sample = tmp_path / f"sample.{name.replace('excel', 'xlsx')}"
    getattr(pd.DataFrame({"t": [1, 2, 3], "y": [1.5, 2.5, 2.0]}), write)(sample, index=False)
    checks = {each.name: each for each in check_plugin("reader", name, sample=sample)}
    assert all(each.passed for each in checks.values())
    assert "3 rows and 2 columns" in checks["shapes"].detail
