"""Any scikit-learn regressor or classifier."""

import inspect
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, ClassVar, Literal, Self
from zipfile import BadZipFile

import numpy as np
import sklearn
from pydantic import ConfigDict, Field, model_validator
from sklearn.base import RegressorMixin, is_classifier
from sklearn.utils import all_estimators, get_tags
from threadpoolctl import ThreadpoolController

from prequent import (
    Context,
    Examples,
    Floats,
    InputError,
    State,
    Task,
    WindowModel,
    Windows,
    hookimpl,
    listing,
    suggest,
)
from prequent_models.outputs import fit_each, graded, predict_each, refuse_zeros
from prequent_models.sklearn_migration import SUCCESSORS, UNSETTLED, load

# What fitted estimators hold beyond the types that skops trusts by itself: containers of numbers.
_TRUSTED = [
    "sklearn._loss.loss.HalfTweedieLoss",
    "sklearn._loss.loss.HalfTweedieLossIdentity",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels.ConstantKernel",
    "sklearn.gaussian_process.kernels.Product",
    "sklearn.gaussian_process.kernels.RBF",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
]


class Sklearn(WindowModel):
    """A scikit-learn estimator by its name. Any further option is the estimator's own."""

    model_config = ConfigDict(extra="allow")

    classifies: ClassVar[bool] = True

    estimator: str = "HistGradientBoostingRegressor"
    """The class name of a regressor or, for direction, a classifier."""
    max_rows: int | None = Field(None, ge=10)
    """Past this many training rows a sample is taken. For estimators that scale badly."""

    @model_validator(mode="after")
    def _check_settled(self) -> Self:
        """What another version would accept waits for `prepare`, since a saved file may hold it."""
        if self.estimator not in SUCCESSORS or self.estimator in _estimators():
            self._check(
                option
                for option in self.model_extra or {}
                if not any(fnmatchcase(self.estimator, each) for each in UNSETTLED.get(option, ()))
            )
        return self

    def _check(self, options: Iterable[str]) -> None:
        if self.estimator not in _estimators():
            raise InputError(
                f"scikit-learn {sklearn.__version__} has no regressor or classifier called "
                f"{self.estimator!r} that works by itself. "
                f"{suggest(SUCCESSORS.get(self.estimator, self.estimator), _estimators())}",
                key=("estimator",),
            )
        kind = _estimators()[self.estimator]
        valid = kind().get_params(deep=False)
        for option in options:
            if option not in valid:
                remedy = suggest(option, [*valid, *type(self).model_fields])
                raise InputError(
                    f"{self.estimator} has no option {option!r} in scikit-learn "
                    f"{sklearn.__version__}. {remedy}",
                    key=(option,),
                )
            try:
                kind(**{option: (self.model_extra or {})[option]})._validate_params()
            except ValueError as error:
                raise InputError(str(error), key=(option,)) from None

    @property
    def takes_counts(self) -> bool:
        return self._family is not None

    @property
    def _family(self) -> Literal["tweedie", "gamma"] | None:
        """Which loss for amounts the options ask for. Poisson's is one of Tweedie's."""
        options = self.model_extra or {}
        if self.estimator == "TweedieRegressor":
            power = options.get("power", 0)
            return "gamma" if power >= 2 else "tweedie" if power >= 1 else None
        names = (self.estimator, options.get("loss"), options.get("criterion"))
        if "GammaRegressor" in names or "gamma" in names:
            return "gamma"
        return "tweedie" if "PoissonRegressor" in names or "poisson" in names else None

    def prepare(self, task: Task) -> Self:
        self._check(self.model_extra or {})
        if task.predict == "value" and is_classifier(self._build(0)):
            regressors = [
                name for name, kind in _estimators().items() if issubclass(kind, RegressorMixin)
            ]
            raise InputError(
                f"{self.estimator} is a classifier, but values are to be forecast. Set "
                f"`predict: direction` or name a regressor. {suggest(self.estimator, regressors)}",
                key=("estimator",),
            )
        return self

    def fit(self, examples: Examples, context: Context) -> State:
        windows, targets = examples.gather(self.max_rows)
        if self._family == "gamma":
            refuse_zeros(targets, "estimator", "a Poisson loss, or Tweedie's with a power below 2")

        def train(target: Floats) -> Any:
            with _threads().limit(limits=1):
                return self._build(context.seed).fit(windows.flat, target)

        tags = get_tags(self._build(0))
        together = tags.estimator_type == "regressor" and tags.target_tags.multi_output
        together &= examples.outputs > 1 or not tags.target_tags.single_output
        if together and np.ptp(targets, axis=0).any():
            fitted = [train(targets)]
        else:
            fitted = fit_each(targets, context, train)
        return {"fitted": fitted, "chance": context.task.predict == "direction"}

    def predict(self, state: State, windows: Windows) -> Floats:
        def apply(estimator: Any) -> Any:
            if hasattr(estimator, "predict_proba"):
                return estimator.predict_proba(windows.flat)[:, 1]
            if is_classifier(estimator) and hasattr(estimator, "decision_function"):
                return graded(estimator.decision_function(windows.flat))
            return estimator.predict(windows.flat)

        with _threads().limit(limits=1):
            values = predict_each(state["fitted"], len(windows), apply)
        return values.clip(0, 1) if state["chance"] else values

    def dump(self, state: State) -> State:
        import skops.io  # slow to import, and most fits are never saved

        saved = skops.io.dumps(state["fitted"])
        if unknown := sorted({*skops.io.get_untrusted_types(data=saved)} - {*_TRUSTED}):
            raise InputError(
                f"This {self.estimator} cannot be saved, because it holds {listing(unknown)}, "
                "which is not known to be safe to load. Choose other options or another estimator.",
                key=("estimator",),
            )
        return {**state, "fitted": saved, "version": sklearn.__version__}

    def restore(self, saved: State) -> State:
        try:
            fitted = load(saved["fitted"], saved["version"], _TRUSTED)
        except InputError:
            raise
        except (TypeError, ValueError, LookupError, AttributeError, ImportError, BadZipFile):
            fitted = [None]
        kind = _estimators().get(self.estimator) or _estimators()[SUCCESSORS[self.estimator]]
        if not all(isinstance(each, float | kind) for each in fitted):
            raise InputError(
                f"The saved {self.estimator} holds objects that do not belong in one, so it was "
                f"not loaded. It was saved with scikit-learn {saved['version']}, and this is "
                f"{sklearn.__version__}. Install that version, or fit and save it again."
            )
        return {**saved, "fitted": fitted}

    def _build(self, seed: int) -> Any:
        estimator = _estimators()[self.estimator]()
        if "random_state" in estimator.get_params(deep=False):
            estimator.set_params(random_state=seed % 2**32)
        return estimator.set_params(**self.model_extra or {})


@cache
def _estimators() -> dict[str, Any]:
    """Regressors and classifiers by name, less those that must be given another estimator."""
    return {
        name: kind
        for name, kind in all_estimators(["regressor", "classifier"])
        if all(
            each.default is not each.empty for each in inspect.signature(kind).parameters.values()
        )
        and name not in ("SelfTrainingClassifier", "ClassifierChain", "RegressorChain")
    }


@cache
def _threads() -> Any:
    """OpenMP alone, whose limit belongs to the calling thread. That of BLAS is the process's."""
    return ThreadpoolController().select(user_api="openmp")


@hookimpl
def prequent_models() -> dict[str, type[Sklearn]]:
    return {"sklearn": Sklearn}
