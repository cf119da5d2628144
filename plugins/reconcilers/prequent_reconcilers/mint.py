"""Minimum-trace reconciliation (Wickramasuriya, Athanasopoulos and Hyndman, 2019)."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from prequent import Floats, Hierarchy, Mask, Reconciler, State, hookimpl

_FEWEST_ERRORS = 3
_LEAST_SHRINKAGE = 1e-4
"""Errors that already add up, as the naive forecast's do, have a covariance with no inverse."""
_LEAST_VARIANCE = 1e-6
"""As a share of the smallest that is not 0: what a series that never missed is given."""


class MinT(Reconciler):
    """Moves every forecast as little as makes them add up, weighing each by its past errors.

    The errors are out of sample, and their correlations are shrunk towards 0. Time and memory grow
    with the number of series, not with its square.
    """

    def fit(self, hierarchy: Hierarchy, errors: Callable[[], Floats]) -> State:
        found = errors()
        real = ~np.isnan(found)
        counts = real.sum(axis=0)
        centred = np.where(real, found - np.nansum(found, axis=0) / counts.clip(1), 0)
        # The covariance is `factors.T @ factors`, which is never formed.
        factors = centred / np.sqrt((counts - 1).clip(1))
        known = np.flatnonzero(counts >= _FEWEST_ERRORS)
        return {
            "names": [hierarchy.names[each] for each in known.tolist()],
            "settled": 2 * counts[known] >= counts.max(),
            "factors": factors[:, known],
            "shrinkage": _shrinkage(factors[:, known]),
        }

    def reviser(self, state: State, hierarchy: Hierarchy) -> Callable[[Floats], Floats]:
        """With `C` the constraints and `W` the covariance: `y - W C' (C W C')^-1 C y`."""
        parts, members, shrinkage = hierarchy.parts, hierarchy.members, state["shrinkage"]
        places = {name: place for place, name in enumerate(state["names"])}
        found = np.array([places.get(name, -1) for name in hierarchy.names])
        factors = np.pad(state["factors"], ((0, 0), (0, 1))).T[found]
        variances = _variances((factors**2).sum(axis=1), found >= 0, hierarchy)
        own = np.where(found >= 0, shrinkage, 1) * variances
        factors = factors * np.sqrt(1 - shrinkage)
        sums = sparse.csr_array(
            (np.ones(len(members)), members, hierarchy.edges), (len(found) - parts, parts)
        )
        settled = np.append(state["settled"], False)[found]
        newcomers = sums.multiply(~settled[:parts]).multiply(settled[parts:, None]).tocsr()
        newcomers.eliminate_zeros()
        spread = sums.multiply(own[:parts]).T.tocsr()
        diagonal = (sums @ spread + sparse.diags_array(own[parts:])).tocsc()
        solve = splu(diagonal, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve
        # Woodbury's identity adds the covariance's part of low rank to that sparse inverse.
        shared = sums @ factors[:parts] - factors[parts:]
        solved = solve(shared) if shared.size else shared
        weights = linalg.solve(
            np.eye(shared.shape[1]) + shared.T @ solved, solved.T, assume_a="pos"
        )

        def revised(forecasts: Floats) -> Floats:
            excess = sums @ forecasts[:parts] - forecasts[parts:]
            if newcomers.nnz:
                # A total's history mostly lacks its new parts, so it may be off by as much as they.
                leeway = np.abs(newcomers @ forecasts[:parts])
                excess -= excess.clip(-leeway, leeway)
            common = weights @ excess
            moves = spread @ (solve(excess) - solved @ common) + factors[:parts] @ common
            return np.asarray(forecasts[:parts] - moves)

        return revised


def _variances(measured: Floats, known: Mask, hierarchy: Hierarchy) -> Floats:
    """A part with no errors yet is left where it is. Such a total is like the sum of its parts."""
    least = _LEAST_VARIANCE * (measured[measured > 0].min() if measured.any() else 1.0)
    measured = np.maximum(measured, least)
    return np.where(known, measured, hierarchy.summed(measured[: hierarchy.parts]))


def _shrinkage(factors: Floats) -> float:
    """Schäfer and Strimmer's: the correlations' variance over their squares, off the diagonal."""
    sizes, times = np.linalg.norm(factors, axis=0), len(factors)
    units = factors[:, sizes > 0] / sizes[sizes > 0]
    gram = units @ units.T if times < units.shape[1] else units.T @ units
    squares, powers = (gram**2).sum() - units.shape[1], units**2
    if squares <= 0 or times < _FEWEST_ERRORS:
        return 1.0
    products = (powers.sum(axis=1) ** 2).sum() - (powers**2).sum()
    variance = (times * products - squares) / (times - 1)
    return float(np.clip(variance / squares, _LEAST_SHRINKAGE, 1))


@hookimpl
def prequent_reconcilers() -> dict[str, type[Reconciler]]:
    return {"mint": MinT}
