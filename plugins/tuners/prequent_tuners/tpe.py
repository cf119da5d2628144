"""Bayesian search with Optuna's tree-structured Parzen estimator."""

import logging
import math
from typing import Any

import optuna
from pydantic import Field

from prequent import Evaluate, Range, Tuner, hookimpl

# Optuna announces each study on standard error. Only ours are silenced, by their name.
_STUDY = "prequent-tuning"
logging.getLogger("optuna.storages._in_memory").addFilter(
    lambda line: _STUDY not in line.getMessage()
)


class Tpe(Tuner):
    """Bayesian search with Optuna's tree-structured Parzen estimator."""

    trials: int = Field(default=50, ge=1, le=10_000)
    """The most trials to run."""
    patience: int | None = Field(default=None, ge=1)
    """Stop after this many trials in a row without a gain."""

    def search(self, evaluate: Evaluate, seed: int) -> None:
        study = optuna.create_study(
            study_name=_STUDY, sampler=optuna.samplers.TPESampler(seed=seed)
        )
        best, since = math.inf, 0
        for _ in range(self.trials):
            trial = study.ask()
            options = {name: _suggest(trial, name, values) for name, values in self.space.items()}
            (loss,) = evaluate([options])
            study.tell(trial, loss)
            best, since = (loss, 0) if loss < best else (best, since + 1)
            if since == self.patience:
                break


def _suggest(trial: optuna.Trial, name: str, values: Range | list[Any]) -> Any:
    if not isinstance(values, Range):
        return values[trial.suggest_categorical(name, range(len(values)))]
    if values.whole:
        low, high, step = int(values.low), int(values.high), int(values.step or 1)
        return trial.suggest_int(name, low, high - (high - low) % step, step=step, log=values.log)
    value = trial.suggest_float(name, values.low, values.high, step=values.step, log=values.log)
    return round(value, 12) if values.step else value


@hookimpl
def prequent_tuners() -> dict[str, type[Tuner]]:
    return {"tpe": Tpe}
