"""Ctrl-C, and SIGTERM, which means the same."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def interrupting() -> AbstractContextManager[None]:
    """Here, a signal raises `KeyboardInterrupt`."""

    def interrupt() -> None:
        raise KeyboardInterrupt

    return _handled(interrupt)


def deferred(cancel: threading.Event) -> AbstractContextManager[None]:
    """Here, a signal only sets `cancel`, so that what is finished can be kept."""
    return _handled(cancel.set)


@contextmanager
def _handled(react: Callable[[], None]) -> Iterator[None]:
    def handle(*_: object) -> None:
        # A second signal ends the process, whatever it is doing.
        for each in _SIGNALS:
            signal.signal(each, signal.SIG_DFL)
        react()

    before = {each: signal.signal(each, handle) for each in _SIGNALS}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
