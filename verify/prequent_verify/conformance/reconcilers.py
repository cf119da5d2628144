"""Checks on a reconciler's own output, in a hierarchy deeper than that of the run."""

from collections.abc import Callable

import numpy as np

from prequent import Floats, Hierarchy, Reconciler
from prequent_verify.conformance.bench import Bench
from prequent_verify.conformance.check import require, require_close

_TOTALS = {"all": "abcde", "left": "ab", "right": "cd", "new": "e"}
_TRAINED = Hierarchy.of([*"abcd", "all", "left", "right"], _TOTALS)
_CHANGED = Hierarchy.of([*"bcde", "all", "left", "right", "new"], _TOTALS)
_SIZES = np.array([1.0, 100.0, 0.1, 10.0])


def already_coherent(bench: Bench) -> str:
    _require_kept(bench, _TRAINED, _errors())
    return "Forecasts that already add up stay as they are."


def independent_columns(bench: Bench) -> str:
    revised, forecasts = _reviser(bench, _TRAINED, _errors()), _forecasts(len(_TRAINED.names))
    together = revised(forecasts.copy())
    for column in range(forecasts.shape[1]):
        require_close(
            revised(forecasts[:, [column]])[:, 0],
            together[:, column],
            "A column is revised differently alone and beside others",
        )
    return "A column is revised the same alone as beside others."


def changed_series(bench: Bench) -> str:
    _require_kept(bench, _CHANGED, _errors())
    return "It takes a hierarchy in which series have come and gone since the fit."


def few_errors(bench: Bench) -> str:
    lacking = _errors()
    lacking[:, 0] = np.nan
    for errors in (lacking, _errors()[:1], _errors()[:0]):
        _require_kept(bench, _TRAINED, errors)
    return "It works with no errors, with one, and with none for a series."


def _require_kept(bench: Bench, hierarchy: Hierarchy, errors: Floats) -> None:
    revised, parts = _reviser(bench, hierarchy, errors), _forecasts(hierarchy.parts)
    require_close(revised(hierarchy.summed(parts)), parts, "It changed forecasts that add up")
    found = revised(_forecasts(len(hierarchy.names)))
    require(np.isfinite(found).all(), "It returned a forecast that is not finite.")


def _reviser(bench: Bench, hierarchy: Hierarchy, errors: Floats) -> Callable[[Floats], Floats]:
    reconciler: Reconciler = bench.subject.build().prepare(bench.result.task)
    return reconciler.reviser(reconciler.fit(_TRAINED, errors.copy), hierarchy)


def _forecasts(series: int) -> Floats:
    draws = np.random.default_rng(0).normal(20, 3, (series, len(_SIZES)))
    return np.asarray(_SIZES * draws, np.float64)


def _errors() -> Floats:
    """Correlated, as those of parts and their totals are, and with a gap."""
    random = np.random.default_rng(1)
    errors = _TRAINED.summed(random.normal(size=(_TRAINED.parts, 40))).T
    errors += 0.5 * random.normal(size=errors.shape)
    errors[3, 1] = np.nan
    return errors
