"""One check and its verdict."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from prequent import PrequentError

TOLERANCE = 1e-5
"""Relative. Single precision rounds differently in batches of different sizes."""


@dataclass(frozen=True)
class Check:
    """The outcome of one check of a plugin."""

    name: str
    passed: bool
    detail: str
    """What held, or what went wrong."""


class Breach(Exception):
    """The plugin broke its contract."""


def attempt(name: str, test: Callable[..., str], *arguments: object) -> Check:
    """Run a test, which says what held or raises. Whatever a plugin raises is a failure too."""
    try:
        return Check(name, True, test(*arguments))
    except (Breach, PrequentError) as error:
        return Check(name, False, str(error))
    except Exception as error:
        return Check(name, False, f"It raised {type(error).__name__}: {error}")


def require(holds: object, problem: str) -> None:
    if not holds:
        raise Breach(problem)


def require_close(got: ArrayLike, expected: ArrayLike, problem: str) -> None:
    """The same shape, the same gaps, and the same numbers but for rounding."""
    got, expected = np.asarray(got, dtype=float), np.asarray(expected, dtype=float)
    require(got.shape == expected.shape, f"{problem} (shape {got.shape}, not {expected.shape}).")
    apart = ~np.isclose(got, expected, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True)
    if apart.any():
        raise Breach(f"{problem} ({got[apart][0]:.7g}, not {expected[apart][0]:.7g}).")
