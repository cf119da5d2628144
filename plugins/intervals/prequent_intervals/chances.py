"""Calibrating a forecaster's chance of a rise by how often rises followed it."""

import numpy as np

from prequent import Floats, Outcomes

_PRECISION = 2.0
"""Of the prior, that the forecaster's chance tells nothing and a rise is as likely as none."""


def fit_odds(outcomes: Outcomes) -> Floats:
    """A logistic regression's intercept and slope. An origin's steps count as one outcome."""
    real = ~np.isnan(outcomes.actual)
    design = np.column_stack([np.ones(real.sum()), _log_odds(outcomes)[real]])
    weights, share = np.zeros(2), 1 / real.shape[1]
    for _ in range(20):
        chance = _logistic(design @ weights)
        slope = share * design.T @ (outcomes.actual[real] - chance) - _PRECISION * weights
        bend = share * (design.T * chance * (1 - chance)) @ design + _PRECISION * np.eye(2)
        weights = weights + np.linalg.solve(bend, slope)
    return weights if weights[1] >= 0 else _flat(outcomes, share)


def calibrated(odds: Floats, outcomes: Outcomes) -> Floats:
    return _logistic(odds[0] + odds[1] * _log_odds(outcomes))


def _flat(outcomes: Outcomes, share: float) -> Floats:
    """A forecaster that was wrong more often than right tells nothing: the share of rises."""
    rises, others = (share * (outcomes.actual == each).sum() + 2 * _PRECISION for each in (1, 0))
    return np.array([np.log(rises / others), 0.0])


def _log_odds(outcomes: Outcomes) -> Floats:
    assert outcomes.probability is not None
    chance = outcomes.probability.clip(0.02, 0.98)
    return np.asarray(np.log(chance / (1 - chance)))


def _logistic(values: Floats) -> Floats:
    return np.asarray((1 + np.tanh(values / 2)) / 2)
