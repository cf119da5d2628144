"""Support vector machines."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from sklearn.metrics import pairwise_kernels
from sklearn.svm import SVC, SVR

from prequent import Context, Examples, Floats, State, WindowModel, Windows, hookimpl
from prequent_models.outputs import fit_each, graded, predict_each

_BATCH = 1024


class Svm(WindowModel):
    """A support vector machine for each output: a regressor, or a classifier for direction."""

    classifies: ClassVar[bool] = True

    kernel: Literal["linear", "poly", "rbf"] = "rbf"
    """How the likeness of two windows is measured."""
    C: float = Field(1, gt=0, le=1e12)
    """The cost of a training error. The larger, the closer the fit and the slower the solver."""
    gamma: Annotated[float, Field(gt=0, le=1e6)] | Literal["scale", "auto"] = "scale"
    """The scale of `poly` and `rbf`. `auto` is 1 / inputs, and `scale` that over their variance."""
    degree: int = Field(3, ge=1, le=10)
    """The degree of `poly`."""
    coef0: float = Field(0, ge=0, le=1e6)
    """The constant term of `poly`."""
    epsilon: float = Field(0.1, ge=0, le=1e12)
    """The size of error that costs the regressor nothing."""
    max_iter: int = Field(200_000, ge=1, le=10**9)
    """The solver stops after this many iterations, and the run says so."""
    max_rows: int = Field(5_000, ge=10, le=200_000)
    """Past this many training rows a sample is taken, since time grows with their square."""

    def fit(self, examples: Examples, context: Context) -> State:
        windows, targets = examples.gather(self.max_rows)
        inputs = windows.flat
        classify = context.task.predict == "direction"
        gamma = self.gamma
        if isinstance(gamma, str):
            variance = float(inputs.var()) if gamma == "scale" else 1.0
            gamma = 1 / (inputs.shape[1] * (variance or 1.0))
        options = self.model_dump(include={"kernel", "C", "degree", "coef0", "max_iter"})
        options |= {"random_state": 0} if classify else {"epsilon": self.epsilon}

        def solve(target: Floats) -> dict[str, Any]:
            machine = (_Classifier if classify else _Regressor)(gamma=gamma, **options)
            machine.fit(inputs, target)
            weights = np.zeros(len(inputs))
            weights[machine.support_] = machine.dual_coef_[0]
            bias, converged = float(machine.intercept_[0]), machine.fit_status_ == 0
            return {"weights": weights, "bias": bias, "converged": bool(converged)}

        machines = fit_each(targets, context, solve)
        if not all(isinstance(each, float) or each["converged"] for each in machines):
            context.note(
                f"The SVM with C = {self.C:g} did not converge in {self.max_iter:,} iterations. "
                "Lower `C` or raise `max_iter`."
            )
        # Only the support vectors are kept; and the first row, as a kernel needs one.
        solved = [each for each in machines if not isinstance(each, float)]
        supports = np.any([each["weights"] for each in solved], axis=0) | (
            np.arange(len(inputs)) == 0
        )
        for each in solved:
            each["weights"] = each["weights"][supports]
        return {
            "inputs": inputs[supports],
            "gamma": gamma,
            "classify": classify,
            "machines": machines,
        }

    def predict(self, state: State, windows: Windows) -> Floats:
        batches = np.split(windows.flat, range(_BATCH, len(windows), _BATCH))
        return np.concatenate([self._predict_batch(state, batch) for batch in batches])

    def _predict_batch(self, state: State, inputs: Floats) -> Floats:
        """All outputs share one kernel matrix, which libsvm would compute anew for each."""
        options = {"gamma": state["gamma"], "degree": self.degree, "coef0": self.coef0}
        kernel = pairwise_kernels(
            inputs, state["inputs"], self.kernel, filter_params=True, **options
        )

        def decide(machine: dict[str, Any]) -> Floats:
            margin: Floats = kernel @ machine["weights"] + machine["bias"]
            return graded(margin) if state["classify"] else margin

        return predict_each(state["machines"], len(inputs), decide)


class _Quiet:
    """Stopping early becomes a note. Filtering the warning would affect every thread."""

    def _warn_from_fit_status(self) -> None:
        return


class _Classifier(_Quiet, SVC):  # type: ignore[misc]
    pass


class _Regressor(_Quiet, SVR):  # type: ignore[misc]
    pass


@hookimpl
def prequent_models() -> dict[str, type[Svm]]:
    return {"svm": Svm}
