"""Estimators that an earlier scikit-learn saved, as the installed one expects them.

skops writes a zip of `schema.json`, a tree of nodes, and the arrays that they name. What would
stop an object from being built is changed there, before skops checks the types in it. The rest is
changed on the built objects. Either way, only what a prediction reads is brought up to date.
"""

import inspect
import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import sklearn
from sklearn.base import BaseEstimator
from sklearn.linear_model import (
    LogisticRegression,
    LogisticRegressionCV,
    RidgeClassifier,
    RidgeClassifierCV,
)
from sklearn.tree import BaseDecisionTree
from sklearn.tree._tree import NODE_DTYPE

from prequent_models.libraries import refuse_newer, release

Node: TypeAlias = dict[str, Any]

SUCCESSORS = {
    "PassiveAggressiveClassifier": "SGDClassifier",
    "PassiveAggressiveRegressor": "SGDRegressor",
}
"""Estimators that 1.10 dropped, and those that predict the same from their weights."""

UNSETTLED = {
    "algorithm": ["AdaBoostClassifier"],
    "alpha": ["LogisticRegression"],
    "alphas": ["*ElasticNetCV", "*LassoCV", "LogisticRegressionCV"],
    "average": ["PassiveAggressive*", "SGD*"],
    "categorical_features": ["*Tree*", "RandomForest*"],
    "copy_X": ["TheilSenRegressor"],
    "covariance_estimator": ["Quadratic*"],
    "criterion": ["*Tree*Regressor", "RandomForestRegressor"],
    "eta0": ["Perceptron", "SGD*"],
    "l1_ratio": ["Gamma*", "LogisticRegression", "Poisson*", "SGD*", "Tweedie*"],
    "l1_ratios": ["LogisticRegressionCV"],
    "loss": ["MLPRegressor"],
    "max_samples": ["Bagging*", "ExtraTrees*", "RandomForest*"],
    "multi_class": ["LogisticRegression*"],
    "n_alphas": ["*ElasticNetCV", "*LassoCV"],
    "n_jobs": ["GaussianProcessRegressor", "LogisticRegression"],
    "penalty": ["LogisticRegression*"],
    "power_t": ["SGD*"],
    "scoring": ["LogisticRegressionCV", "Ridge*CV"],
    "shrinkage": ["Quadratic*"],
    "solver": ["Gamma*", "Logistic*", "Poisson*", "Quadratic*", "Quantile*", "Tweedie*"],
    "store_cv_results": ["Ridge*CV"],
    "store_cv_values": ["Ridge*CV"],
    "tol": ["LinearRegression"],
    "use_legacy_attributes": ["LogisticRegressionCV"],
}
"""Options, and patterns of their estimators, on which the allowed versions disagree."""


def load(saved: bytes, version: str, trusted: Sequence[str]) -> Any:
    """What skops saved under scikit-learn `version`."""
    import skops.io  # slow to import, and most fits are never saved

    refuse_newer("scikit-learn", version, sklearn.__version__)
    with zipfile.ZipFile(io.BytesIO(saved)) as archive:
        schema = json.loads(archive.read("schema.json"))
        refuse_newer("skops", schema["_skops_version"], skops.__version__)
        if version == sklearn.__version__:
            return skops.io.loads(saved, trusted=trusted)
        files = {name: archive.read(name) for name in archive.namelist()}

    passed = range(release(version)[1] + 1, release(sklearn.__version__)[1] + 1)
    for node in list(_nodes(schema)):
        _update_node(node, files, passed)
    fitted = skops.io.loads(_zipped(files | {"schema.json": json.dumps(schema).encode()}), trusted)
    for estimator in _estimators(fitted, set()):
        _update_estimator(estimator, passed)
    return fitted


def _update_node(node: Node, files: dict[str, bytes], passed: range) -> None:
    """`passed` holds the minor versions after the file's, up to the installed one."""
    if node["__loader__"] == "DictNode" and "_sklearn_version" in node["content"]:
        stamp = node["content"]["_sklearn_version"]  # another would be warned about
        stamp.update(content=json.dumps(sklearn.__version__), __id__=None)
    if 9 in passed and node["__module__"] == "_loss":
        node["__module__"] = "sklearn._loss._loss"
    if 10 in passed and node["__class__"] in SUCCESSORS:
        node["__module__"] = "sklearn.linear_model._stochastic_gradient"
        node["__class__"] = SUCCESSORS[node["__class__"]]
    if 10 in passed and node["__loader__"] == "TreeNode":
        _add_categories(node, files)


def _add_categories(tree: Node, files: dict[str, bytes]) -> None:
    """Since 1.10 a tree can split on categories. In an earlier one, every input is a number."""
    arguments, state = tree["__reduce__"]["args"]["content"], tree["content"]["content"]
    old = np.load(io.BytesIO(files[state["nodes"]["file"]]), allow_pickle=False)
    new = np.zeros(len(old), NODE_DTYPE)
    for field in old.dtype.names:
        new[field] = old[field]
    new["split_kind"] = np.where(old["left_child"] < 0, -1, 0)

    def stored(array: np.ndarray) -> Node:
        name, content = f"migrated-{len(files)}.npy", io.BytesIO()
        np.save(content, array)
        files[name] = content.getvalue()
        return {**state["nodes"], "file": name, "__id__": None}

    state["nodes"] = stored(new)
    arguments.append(stored(np.broadcast_to(-1, int(arguments[0]["content"]))))


def _update_estimator(estimator: Any, passed: range) -> None:
    held = vars(estimator)
    if 8 in passed and isinstance(estimator, RidgeClassifier | RidgeClassifierCV):
        estimator.classes_ = estimator._label_binarizer.classes_
    softmax = isinstance(estimator, LogisticRegression) and held.get("multi_class") == "multinomial"
    if 8 in passed and softmax:
        # The softmax of a margin and its negative is the logistic of twice the margin.
        estimator.coef_, estimator.intercept_ = 2 * estimator.coef_, 2 * estimator.intercept_
    if 10 in passed and isinstance(estimator, BaseDecisionTree):
        estimator.is_categorical_ = None
    if 10 in passed and isinstance(estimator, LogisticRegressionCV) and estimator.l1_ratios is None:
        estimator.l1_ratios = (0.0,)
    for name, option in inspect.signature(type(estimator)).parameters.items():
        if option.default is not option.empty:
            held.setdefault(name, option.default)


def _nodes(part: Any) -> Iterator[Node]:
    if isinstance(part, dict) and "__loader__" in part:
        yield part
    for each in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from _nodes(each)


def _estimators(part: Any, seen: set[int]) -> Iterator[Any]:
    """Every estimator in a fitted one, once: an ensemble holds many."""
    if isinstance(part, BaseEstimator) and id(part) not in seen:
        seen.add(id(part))
        yield part
        yield from _estimators(list(vars(part).values()), seen)
    elif isinstance(part, list) or (isinstance(part, np.ndarray) and part.dtype == object):
        for each in part:
            yield from _estimators(each, seen)


def _zipped(files: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, each in files.items():
            archive.writestr(name, each)
    return content.getvalue()
