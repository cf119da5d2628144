"""Averaging where some forecasts lack what is scored."""

from prequent import Floats, Score
from prequent_metrics.pooling import Pool


def mean_of_given(values: Floats, actual: Floats, what: str, pool: Pool) -> Score:
    """Average `(n, steps)` values, and count those that have an actual but are NaN."""
    dropped = pool.count(actual) - pool.count(values)
    reason = f"{dropped:,} forecasts have no {what} and are left out."
    return pool.mean(values, reason if dropped else None)
