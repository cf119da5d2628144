"""Least squares within bounds, which is what every likelihood here comes down to."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from prequent import Floats
from prequent_kernels import routine

_NUDGE = 1e-6
_MOST_STEPS = 40
_MOST_DAMPING = 1e6


def minimiser(
    misses: Callable[[Any, Floats, Floats], float],
) -> Callable[[Any, Floats, tuple[Floats, Floats], int, float], float]:
    """Levenberg and Marquardt's method for one routine, since a cached kernel cannot pass one on.

    `misses(problem, point, errors)` fills `errors`, and returns the sum of their squares.
    """

    @routine
    def minimise(
        problem: Any, point: Floats, bounds: tuple[Floats, Floats], rows: int, tolerance: float
    ) -> float:
        """Move `point` until a step gains less log-likelihood than `tolerance`. Gives the sum."""
        size, (low, high) = len(point), bounds
        errors, slopes = np.empty(rows), np.empty((size, rows))
        trial, gradient, step = np.empty(size), np.empty(size), np.empty(size)
        normal, damped = np.empty((size, size)), np.empty((size, size))
        best, damping = misses(problem, point, errors), 0.01
        for _ in range(_MOST_STEPS if size and 0 < best < math.inf else 0):
            for one in range(size):
                slope, gradient[one] = slopes[one], 0.0
                if low[one] < high[one]:
                    here = point[one]
                    nudge = _NUDGE if here + _NUDGE < high[one] else -_NUDGE
                    point[one] = here + nudge
                    misses(problem, point, slope)
                    point[one], inverse = here, 1 / nudge
                    for row in range(rows):
                        slope[row] = (slope[row] - errors[row]) * inverse
                    pull = dot(slope, errors)
                    if here > low[one] if pull > 0 else here < high[one]:
                        gradient[one] = pull
                for other in range(one + 1):
                    moves = gradient[one] != 0 and gradient[other] != 0
                    normal[one, other] = dot(slope, slopes[other]) if moves else 0.0
            found = math.inf
            while damping < _MOST_DAMPING and not found <= best:
                for one in range(size):
                    for other in range(one + 1):
                        damped[one, other] = normal[one, other]
                    damped[one, one] += damping * (normal[one, one] + 0.1 * best)
                    step[one] = gradient[one]
                solve(damped, step)
                for one in range(size):
                    trial[one] = min(max(point[one] - step[one], low[one]), high[one])
                found = misses(problem, trial, errors)
                # A step that overshoots can still gain a little, and would do so for ever.
                poor = not best - found >= 0.25 * dot(step, gradient)
                damping = max(10 * damping, 0.1) if poor else damping / 5
            if not found < best:
                break
            for one in range(size):
                point[one] = trial[one]
            gain, best = rows * (best - found) / (2 * best), found
            if gain < tolerance and not (poor and damping < 10):
                break
        return best

    return minimise


@routine
def dot(left: Floats, right: Floats) -> float:
    """In four sums, which the processor can work on at once."""
    a = b = c = d = 0.0
    for quarter in range(len(left) // 4):
        row = 4 * quarter
        a += left[row] * right[row]
        b += left[row + 1] * right[row + 1]
        c += left[row + 2] * right[row + 2]
        d += left[row + 3] * right[row + 3]
    for row in range(len(left) // 4 * 4, len(left)):
        a += left[row] * right[row]
    return (a + b) + (c + d)


@routine
def solve(normal: Floats, right: Floats) -> None:
    """Normal equations, from their lower triangle and in place. What adds nothing gets 0."""
    size = len(right)
    for one in range(size):
        for other in range(one + 1):
            rest = normal[one, other]
            for earlier in range(other):
                rest -= normal[one, earlier] * normal[other, earlier]
            if other < one:
                normal[one, other] = rest / normal[other, other]
                right[one] -= normal[one, other] * right[other]
            else:
                normal[one, one] = math.sqrt(rest) if rest > 1e-12 * normal[one, one] else math.inf
        right[one] /= normal[one, one]
    for one in range(size - 1, -1, -1):
        right[one] /= normal[one, one]
        for earlier in range(one):
            right[earlier] -= normal[one, earlier] * right[one]
