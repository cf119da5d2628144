"""Gradient-boosted trees."""

import ctypes
import re
import sys
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
import xgboost
from pydantic import Field

from prequent import Context, Examples, Floats, Forecast, InputError, Mask, State, Windows, hookimpl
from prequent_models.bins import MANY_ROWS, edge_rows
from prequent_models.holdout import held_out
from prequent_models.libraries import refuse_newer
from prequent_models.outputs import fit_each, predict_each, refuse_zeros
from prequent_models.quantiles import QuantileLearner, pinball

_NUMBERS_PER_THREAD = 100_000
_BINS = 256
_FOR_COUNTS = ("count:poisson", "reg:tweedie", "reg:gamma")
_POISSON_STEP = 0.7
_FOLDS = 3
_PATIENCE = 5
_LEAF_FOR_QUANTILES = 20
# In UBJSON, the key `version` and a list of three one-byte numbers.
_VERSION = re.compile(rb"\x07version\[#L\0{7}\x03[iU](.)[iU](.)[iU](.)", re.DOTALL)

Edges: TypeAlias = np.ndarray | xgboost.QuantileDMatrix | None
"""What places the bins: some rows, rows that are binned already, or else the inputs themselves."""


class XGBoost(QuantileLearner):
    """XGBoost, a booster for each output. Options have the library's names and defaults."""

    classifies: ClassVar[bool] = True

    n_estimators: int = Field(100, ge=1, le=100_000)
    """Rounds of boosting."""
    max_depth: int = Field(6, ge=0, le=64)
    """The deepest a tree may grow. 0 is no limit."""
    max_leaves: int = Field(0, ge=0, le=2**20)
    """The most leaves a tree may have. 0 is no limit."""
    learning_rate: float = Field(0.3, gt=0, le=10)
    """The share of each tree's correction that is applied."""
    gamma: float = Field(0, ge=0, le=1e30)
    """The least fall in loss that earns a split. Targets are standardised unless `scale: false`."""
    min_child_weight: float = Field(1, ge=0, le=1e30)
    """The least weight in a leaf: under squared error, a count of rows."""
    max_delta_step: float = Field(0, ge=0, le=1e30)
    """The largest value of a leaf. 0 is no limit, but means 0.7 under `count:poisson`."""
    subsample: float = Field(1, gt=0, le=1)
    """The share of rows drawn for each tree."""
    colsample_bytree: float = Field(1, gt=0, le=1)
    """The share of inputs drawn for each tree."""
    colsample_bylevel: float = Field(1, gt=0, le=1)
    """The share of a tree's inputs drawn for each depth."""
    colsample_bynode: float = Field(1, gt=0, le=1)
    """The share of a depth's inputs drawn for each split."""
    reg_alpha: float = Field(0, ge=0, le=1e30)
    """The L1 penalty on leaf values."""
    reg_lambda: float = Field(1, ge=0, le=1e30)
    """The L2 penalty on leaf values."""
    scale_pos_weight: float = Field(1, gt=0, le=1e6)
    """For direction, the weight of a rise against that of a fall."""
    num_parallel_tree: int = Field(1, ge=1, le=10_000)
    """Trees grown and averaged in each round."""
    max_bin: int | None = Field(None, ge=2, le=65_536)
    """The most bins for an input. Left out: 256, but 64 for the window of a large pooled fit."""
    grow_policy: Literal["depthwise", "lossguide"] = "depthwise"
    """Which leaf splits next: the shallowest, or the one that gains most."""
    tree_method: Literal["hist", "approx", "exact"] = "hist"
    """How splits are searched. `exact` runs on the CPU."""
    objective: Literal[
        "reg:squarederror",
        "reg:absoluteerror",
        "reg:pseudohubererror",
        "count:poisson",
        "reg:tweedie",
        "reg:gamma",
    ] = "reg:squarederror"
    """The loss for values. Direction is always learned with the logistic loss."""
    tweedie_variance_power: float = Field(1.5, ge=1, lt=2)
    """Under `reg:tweedie`: near 1 it is like Poisson's loss, and near 2 like the gamma loss."""
    device: str = Field("auto", pattern=r"^(auto|cpu|gpu|cuda(:\d+)?)$")
    """Where to train: `cpu`, `cuda` or `cuda:N`. `auto` takes a GPU if there is one."""
    n_jobs: int = Field(-1, ge=-1, le=1024)
    """The most threads for a booster, from idle cores. -1 leaves it to the size of the data."""
    random_state: int | None = Field(None, ge=0, lt=2**32)
    """A seed in place of the run's."""

    @property
    def takes_counts(self) -> bool:
        return self.objective in _FOR_COUNTS

    def fit(self, examples: Examples, context: Context) -> State:
        inputs, targets = examples.matrix()
        options = self.model_dump(
            exclude={"n_estimators", "n_jobs", "quantiles", "tweedie_variance_power"}
        )
        options["max_bin"] = self.max_bin or _BINS
        edges = edge_rows(inputs, options["max_bin"], self._coarse(examples, context))
        if self.random_state is None:
            options["random_state"] = context.seed % 2**32
        if self.device == "auto":
            options["device"] = "cuda" if self.tree_method != "exact" and _has_gpu() else "cpu"
        if context.task.predict == "direction":
            options["objective"] = "binary:logistic"
        else:
            del options["scale_pos_weight"]
        if options["objective"] == "reg:gamma":
            refuse_zeros(targets, "objective", "reg:tweedie")
        own = {
            "count:poisson": {"max_delta_step": self.max_delta_step or _POISSON_STEP},
            "reg:tweedie": {"tweedie_variance_power": self.tweedie_variance_power},
        }.get(options["objective"], {})

        def train(inputs: np.ndarray, edges: Edges, target: Floats) -> xgboost.Booster:
            *_, booster = self._rounds(options | own, inputs, edges, target, context)
            return _finished(booster)

        def learn(rows: Mask | slice) -> list[xgboost.Booster | float]:
            shared: Edges = edges
            some = inputs[rows]
            if edges is None and self.tree_method == "hist" and examples.outputs > 2:
                # Finding the edges takes most of the binning, and they are alike for all outputs.
                shared = xgboost.QuantileDMatrix(some, max_bin=options["max_bin"], nthread=1)
            return fit_each(targets[rows], context, partial(train, some, shared))

        boosters = learn(slice(None))
        if not (probabilities := self.probabilities(context.task)):
            return boosters
        # Trees fit their own rows far better than others, so errors come from trees that lack them.
        errors = np.array(targets)
        for fold in range(_FOLDS):
            held = held_out(len(inputs), _FOLDS, fold)
            held = held if held.any() else np.arange(len(inputs)) % _FOLDS == fold
            if held.any() and not held.all():
                errors[held] -= _points(learn(~held), inputs[held])
        quantiles = context.map(
            lambda each: self._fit_quantiles(options, inputs, edges, each, probabilities, context),
            list(errors.T),
        )
        return {
            "point": boosters,
            "quantiles": [booster for booster, _ in quantiles],
            "shifts": np.array([shifts for _, shifts in quantiles]),
        }

    def predict(self, state: State, windows: Windows) -> Floats | Forecast:
        inputs = windows.flat.astype(np.float32)
        if not isinstance(state, dict):
            return _points(state, inputs)
        point, shape = _points(state["point"], inputs), (len(inputs), state["shifts"].shape[1])
        layers = [each.inplace_predict(inputs).reshape(shape) for each in state["quantiles"]]
        distances = np.stack(layers, axis=1) + state["shifts"]
        return Forecast(point, quantiles=point[:, :, None] + distances)

    def dump(self, state: State) -> State:
        if isinstance(state, dict):
            return state | {part: self.dump(state[part]) for part in ("point", "quantiles")}
        return [each if isinstance(each, float) else bytes(each.save_raw("ubj")) for each in state]

    def restore(self, saved: State) -> State:
        if isinstance(saved, dict):
            return saved | {part: self.restore(saved[part]) for part in ("point", "quantiles")}
        return [self._booster(each) if isinstance(each, bytes) else float(each) for each in saved]

    def _coarse(self, examples: Examples, context: Context) -> int:
        """How many of the first inputs get few bins: the window's, where series are pooled."""
        pooled = context.training is not None and len(context.training.names) > 1
        if self.max_bin or not pooled or not context.task.horizon or len(examples) < MANY_ROWS:
            return 0
        windows, _ = next(examples.chunks())
        return int(windows.sequence[0].size)

    def _rounds(
        self,
        options: dict[str, Any],
        inputs: np.ndarray,
        edges: Edges,
        target: Floats,
        context: Context,
    ) -> Iterator[xgboost.Booster]:
        """One booster, after each round."""
        most = self.n_jobs if self.n_jobs > 0 else max(1, inputs.size // _NUMBERS_PER_THREAD)
        with context.cores(most) as threads:
            rows: xgboost.DMatrix
            if options["tree_method"] == "hist":
                bin_ = partial(xgboost.QuantileDMatrix, max_bin=options["max_bin"], nthread=threads)
                rows = bin_(
                    inputs, target, ref=bin_(edges) if isinstance(edges, np.ndarray) else edges
                )
            else:
                rows = xgboost.DMatrix(inputs, target, nthread=threads)
            booster = xgboost.Booster(options | {"nthread": threads}, [rows])
        for tree in range(self.n_estimators):
            context.checkpoint()
            with context.cores(most) as free:
                if free != threads:
                    booster.set_param({"nthread": (threads := free)})
                booster.update(rows, tree)
            yield booster

    def _fit_quantiles(
        self,
        options: dict[str, Any],
        inputs: np.ndarray,
        edges: np.ndarray | None,
        errors: Floats,
        probabilities: tuple[float, ...],
        context: Context,
    ) -> tuple[xgboost.Booster, Floats]:
        """A booster of the quantiles of one output's errors, and what to add to each.

        Rows are held out to stop it early. A shift then puts the right share of errors below each.
        """
        held, shares = held_out(len(errors), 5, 2), np.array(probabilities)
        options = options | {
            "objective": "reg:quantileerror",
            "quantile_alpha": shares,
            "min_child_weight": max(self.min_child_weight, _LEAF_FOR_QUANTILES),
            # The quantile loss has neither exact splits nor forests.
            "tree_method": self.tree_method.replace("exact", "hist"),
            "num_parallel_tree": 1,
        }
        matrix = xgboost.DMatrix(inputs, nthread=1)
        best, best_loss, shifts = 0, np.inf, np.zeros(len(shares))
        for tree, booster in enumerate(
            self._rounds(options, inputs[~held], edges, errors[~held], context)
        ):
            misses = errors[:, None] - booster.predict(matrix).reshape(len(errors), -1)
            misses = misses[held] if held.any() else misses
            if (loss := pinball(misses, probabilities)) < best_loss:
                best, best_loss = tree, loss
                shifts = np.quantile(misses, shares, axis=0, method="weibull").diagonal()
            if tree - best == _PATIENCE or not held.any():
                break
        return _finished(booster[: best + 1]), shifts

    def _booster(self, saved: bytes) -> xgboost.Booster:
        # Read from the bytes, since a loaded booster reports the installed version.
        if not (versions := _VERSION.findall(saved)):
            raise InputError(
                "The saved booster does not say which XGBoost wrote it, so it is damaged or from "
                f"one newer than {xgboost.__version__}. Upgrade XGBoost, or fit and save it again."
            )
        version = ".".join(str(ord(part)) for part in versions[-1])
        refuse_newer("XGBoost", version, xgboost.__version__)
        return xgboost.Booster({"nthread": 1}, model_file=bytearray(saved))


def _points(boosters: list[xgboost.Booster | float], inputs: np.ndarray) -> Floats:
    return predict_each(boosters, len(inputs), lambda booster: booster.inplace_predict(inputs))


def _finished(booster: xgboost.Booster) -> xgboost.Booster:
    booster.set_param({"device": "cpu", "nthread": 1})  # where the windows to predict lie
    return booster.reset()


@cache
def _has_gpu() -> bool:
    """Ask the driver, because XGBoost itself answers only with a warning."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return bool(xgboost.build_info()["USE_CUDA"] and driver.cuInit(0) == 0)


@hookimpl
def prequent_models() -> dict[str, type[XGBoost]]:
    return {"xgboost": XGBoost}
