"""The errors a host can catch."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

Key: TypeAlias = tuple[str | int, ...]
"""The path to a key of the run file, such as `("data", "target")`."""

_LISTED = 20


class PrequentError(Exception):
    """Any error that Prequent raises on purpose."""


class InputError(PrequentError, ValueError):
    """The run, the data or a saved file is wrong. The message gives the problem and the remedy.

    `key` is the key at fault. A plugin gives it from its own options down; the core adds the rest,
    and `place`: the file and the line. A message that mentions keys gives them between its pieces
    of text, as in `["Set ", ("data", "time"), "."]`, so that a host can call them by its own names.
    """

    def __init__(self, problem: str | Sequence[str | Key], key: Key = ()) -> None:
        self.pieces = (problem,) if isinstance(problem, str) else tuple(problem)
        self.problem = self.worded(lambda key: f"`{'.'.join(map(str, key))}`")
        self.key = key
        self.place = ""
        super().__init__(self.problem)

    def worded(self, name: Callable[[Key], str]) -> str:
        """The problem, with each key that it mentions written by `name`."""
        return "".join(each if isinstance(each, str) else name(each) for each in self.pieces)

    def __str__(self) -> str:
        parts = (self.place, ".".join(map(str, self.key)), self.problem)
        return ": ".join(part for part in parts if part)


class PluginError(PrequentError):
    """A plugin failed or broke its contract. The message names it."""


Failure: TypeAlias = InputError | PluginError
"""What can stop a forecaster on some series, and leave the others."""


class IncompleteError(PrequentError):
    """Some forecasters did not finish. `result` holds the others, and `result.failures` why."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class CancelledError(IncompleteError):
    """The host cancelled the run. `result` holds what a backtest had finished."""


def reason(error: BaseException) -> str:
    """An error in words, with its type if it is not one of ours."""
    return str(error) if isinstance(error, PrequentError) else f"{type(error).__name__}: {error}"


@contextmanager
def under(*key: str | int) -> Iterator[None]:
    """Mark input errors raised inside as belonging below `key` of the run file."""
    try:
        yield
    except InputError as error:
        if not error.place:
            error.key = (*key, *error.key)
        raise


def suggest(name: object, valid: Iterable[object]) -> str:
    """The remedy for a wrong name: the nearest valid one, or else the list."""
    names = {str(each).casefold(): str(each) for each in valid}
    nearest = difflib.get_close_matches(str(name).casefold(), names, n=1)
    if nearest:
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Choose from {listing(names.values())}." if names else "There are none to choose from."


def listing(names: Iterable[object]) -> str:
    """Names in quotes, cut short when there are many."""
    quoted = [repr(str(name)) for name in names]
    rest = len(quoted) - _LISTED
    return ", ".join(quoted[:_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")
