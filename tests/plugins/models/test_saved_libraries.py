"""States in scikit-learn's and XGBoost's own formats, saved under other versions of them."""

import io
import json
import tarfile
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from sklearn.linear_model import Ridge
from sklearn.utils import all_estimators

import prequent
from released import opened

pytestmark = [
    pytest.mark.lowest,
    pytest.mark.newest,
    pytest.mark.filterwarnings("error", "ignore:.*deprecated:FutureWarning"),
]


def unpacked(path):
    with tarfile.open(path) as archive:
        return {each.name: archive.extractfile(each).read() for each in archive}


ARCHIVES = {
    path.name.removesuffix(".tar.xz"): unpacked(path)
    for path in sorted(Path(__file__).parents[2].rglob("format*/libraries/*.tar.xz"))
}
FILES = [
    (source, name.removesuffix(".prequent"))
    for source, files in ARCHIVES.items()
    for name in files
    if name.endswith(".prequent")
]


def build(name, **options):
    return prequent.Registry().build(prequent.Model, {"name": name, **options})


@pytest.mark.parametrize(("source", "name"), FILES)
def test_an_older_file_forecasts_as_it_did_and_a_newer_one_is_refused(source, name, tmp_path):
    files, path = ARCHIVES[source], tmp_path / "model.prequent"
    path.write_bytes(files[f"{name}.prequent"])
    if fitted := opened(path, dict([source.rsplit("-", 1)])):
        newer, expected = (
            pd.read_csv(io.BytesIO(files[f"{n}.csv"])) for n in ("newer", "expected")
        )
        expected = expected["forecast"][expected["file"] == name]
        np.testing.assert_allclose(fitted.forecast(newer)["forecast"], expected, rtol=1e-6)


def test_every_estimator_on_offer_has_a_file_from_this_version_of_scikit_learn():
    def offered(name):
        try:
            return build("sklearn", estimator=name)
        except prequent.InputError:
            return None

    names = {name for name, _ in all_estimators(["regressor", "classifier"]) if offered(name)}
    minor = "scikit-learn-{}.{}.".format(*sklearn.__version__.split("."))
    assert len(names) > 80
    assert names <= {name for source, name in FILES if source.startswith(minor)}


@pytest.mark.parametrize("name", ["RandomForestRegressor", "PassiveAggressiveRegressor"])
def test_a_migrated_file_can_be_saved_again(name, tmp_path):
    files, path = ARCHIVES["scikit-learn-1.6.0"], tmp_path / "model.prequent"
    path.write_bytes(files[f"{name}.prequent"])
    first, newer = prequent.load(path), pd.read_csv(io.BytesIO(files["newer.csv"]))
    first.save(path)
    assert prequent.load(path).forecast(newer).equals(first.forecast(newer))


def test_a_multinomial_logistic_regression_keeps_its_probabilities():
    file = ARCHIVES["scikit-learn-1.6.0"]["LogisticRegression-multi_class=multinomial.prequent"]
    blob = zipfile.ZipFile(io.BytesIO(file)).read("blobs/0")
    with warnings.catch_warnings(action="ignore"):
        (raw,) = skops.io.loads(blob)
    model = build("sklearn", estimator="LogisticRegression")
    (restored,) = model.restore({"fitted": blob, "version": "1.6.0"})["fitted"]
    margins = raw.coef_[0] + raw.intercept_
    expected = np.exp(margins) / (np.exp(margins) + np.exp(-margins))
    np.testing.assert_allclose(restored.predict_proba(np.eye(3))[:, 1], expected)


def test_a_file_from_a_newer_skops_is_refused():
    with zipfile.ZipFile(io.BytesIO(skops.io.dumps([Ridge()]))) as archive:
        schema = json.loads(archive.read("schema.json")) | {"_skops_version": "0.100.0"}
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("schema.json", json.dumps(schema))
    state = {"fitted": saved.getvalue(), "version": sklearn.__version__}
    with pytest.raises(prequent.InputError, match=f"skops 0.100.0.* skops {skops.__version__}"):
        build("sklearn", estimator="Ridge").restore(state)


def test_a_booster_that_names_no_version_is_refused():
    with pytest.raises(prequent.InputError, match="which XGBoost wrote it"):
        build("xgboost").restore([b"{}"])


@pytest.mark.parametrize("option", [{"multi_class": "sometimes"}, {"penalty": "l3"}])
def test_an_option_that_only_some_versions_have_is_still_checked_before_training(option):
    model = build("sklearn", estimator="LogisticRegression", **option)
    with pytest.raises(prequent.InputError) as caught:
        model.prepare(prequent.Task(horizon=1, length=100, predict="direction"))
    assert caught.value.key == tuple(option)
