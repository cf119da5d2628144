"""Gradient-boosted trees."""

import ctypes
import re
import sys
from functools import cache
from typing import ClassVar, Literal

import numpy as np
import xgboost
from pydantic import Field

from prequent import Context, Examples, Floats, InputError, State, WindowModel, Windows, hookimpl
from prequent_models.libraries import refuse_newer
from prequent_models.outputs import fit_each, predict_each

_NUMBERS_PER_THREAD = 100_000
# In UBJSON, the key `version` and a list of three one-byte numbers.
_VERSION = re.compile(rb"\x07version\[#L\0{7}\x03[iU](.)[iU](.)[iU](.)", re.DOTALL)


class XGBoost(WindowModel):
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
    """The largest value of a leaf. 0 is no limit."""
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
    max_bin: int = Field(256, ge=2, le=65_536)
    """The most bins that an input is sorted into."""
    grow_policy: Literal["depthwise", "lossguide"] = "depthwise"
    """Which leaf splits next: the shallowest, or the one that gains most."""
    tree_method: Literal["hist", "approx", "exact"] = "hist"
    """How splits are searched. `exact` runs on the CPU."""
    objective: Literal["reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror"] = (
        "reg:squarederror"
    )
    """The loss for values. Direction is always learned with the logistic loss."""
    device: str = Field("auto", pattern=r"^(auto|cpu|gpu|cuda(:\d+)?)$")
    """Where to train: `cpu`, `cuda` or `cuda:N`. `auto` takes a GPU if there is one."""
    n_jobs: int = Field(-1, ge=-1, le=1024)
    """The most threads for a booster, from idle cores. -1 leaves it to the size of the data."""
    random_state: int | None = Field(None, ge=0, lt=2**32)
    """A seed in place of the run's."""

    def fit(self, examples: Examples, context: Context) -> State:
        windows, targets = examples.gather()
        inputs = windows.flat.astype(np.float32)
        options = self.model_dump(exclude={"n_estimators", "n_jobs"})
        if self.random_state is None:
            options["random_state"] = context.seed % 2**32
        if self.device == "auto":
            options["device"] = "cuda" if self.tree_method != "exact" and _has_gpu() else "cpu"
        if context.task.predict == "direction":
            options["objective"] = "binary:logistic"
        else:
            del options["scale_pos_weight"]

        most = self.n_jobs if self.n_jobs > 0 else max(1, inputs.size // _NUMBERS_PER_THREAD)

        def train(target: Floats) -> xgboost.Booster:
            with context.cores(most) as threads:
                rows = self._rows(inputs, target, threads)
                booster = xgboost.Booster(options | {"nthread": threads}, [rows])
            for tree in range(self.n_estimators):
                context.checkpoint()
                with context.cores(most) as free:
                    if free != threads:
                        booster.set_param({"nthread": (threads := free)})
                    booster.update(rows, tree)
            booster.set_param({"device": "cpu", "nthread": 1})  # where the windows to predict lie
            return booster.reset()

        return fit_each(targets, context, train)

    def predict(self, state: State, windows: Windows) -> Floats:
        inputs = windows.flat.astype(np.float32)
        return predict_each(state, len(inputs), lambda booster: booster.inplace_predict(inputs))

    def dump(self, state: State) -> State:
        return [each if isinstance(each, float) else bytes(each.save_raw("ubj")) for each in state]

    def restore(self, saved: State) -> State:
        return [self._booster(each) if isinstance(each, bytes) else float(each) for each in saved]

    def _rows(self, inputs: np.ndarray, target: Floats, threads: int) -> xgboost.DMatrix:
        if self.tree_method == "hist":
            return xgboost.QuantileDMatrix(inputs, target, max_bin=self.max_bin, nthread=threads)
        return xgboost.DMatrix(inputs, target, nthread=threads)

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
