"""The environment of a fit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, Self, TypeVar

from prequent.contracts.metric import Outcomes
from prequent.contracts.plugin import Plugins, Task
from prequent.events import Drew, Epoch, Event, Note
from prequent.panel import Panel
from prequent.spec.section import PluginSpec
from prequent.work.cache import Cache
from prequent.work.cluster import Cluster
from prequent.work.workers import Workers

Item = TypeVar("Item")
Value = TypeVar("Value")

_WORTH_KEEPING = 0.005
"""Seconds: some twenty times what it takes to write a small result."""


def ignore(event: Event) -> None:
    """An observer for work whose events nobody needs."""


class Store(Protocol):
    """Where finished work is kept, for a run that resumes."""

    def kept(self, about: Any, make: Callable[[], Value], least: float = 0) -> Value:
        """What an interrupted run made for the same `about`, or else `make()`.

        That is kept if it took at least `least` seconds.
        """

    def within(self, about: Any) -> "Store":
        """A store for the parts of that work, which are dropped once the whole is kept."""


@dataclass(frozen=True, eq=False)
class Context(ABC):
    """The run as one fit sees it. Nothing here reaches past the fit's training span.

    A `forecaster` is written as in a run file: `{"model": "ridge", "window": 24}`.
    """

    task: Task
    """The problem that this fit is for."""
    registry: Plugins
    """The plugins that the run may name."""
    seeded: int
    """The seed, for the keys of caches. Read here, it does not count as a use of randomness."""
    metric: PluginSpec | None
    """The run's ranking metric, which tuning aims at."""
    workers: Workers
    cache: Cache
    cluster: Cluster | None
    emit: Callable[[Event], None]
    forecaster: str = ""
    part: str = ""
    """Which of the forecaster's models is being fitted: a member, a series, a step."""
    training: Panel | None = None
    """What `fit` and `backtest` work on."""
    live: bool = False
    """Whether this is a forecast past the end of the data, and no backtest."""
    store: Store | None = None
    sample: frozenset[str] | None = None
    """In a large panel, the series from which a fit takes its settings. None: all of them."""

    @abstractmethod
    def fit(self, forecaster: Mapping[str, Any], *, quantiles: Sequence[float] = ()) -> Any:
        """Fit another forecaster on the same training span, and return it as a `Member`.

        Its forecasts hold these `quantiles` if the model has some of its own; likewise below.
        """

    @abstractmethod
    def backtest(
        self,
        forecaster: Mapping[str, Any],
        *,
        test: int,
        stride: int = 1,
        refit: int | None = None,
        quantiles: Sequence[float] = (),
    ) -> Outcomes:
        """Backtest a forecaster on the last `test` steps of each training series.

        Series too short for that are left out; the rows are the same for every forecaster. Raises
        `InputError` when the forecaster does not suit the data, and `PluginError` when it fails.
        """

    @property
    def seed(self) -> int:
        """The only source of randomness that a fit may use. `seeds` repeats those that read it."""
        self.emit(Drew(self.forecaster))
        return self.seeded

    def map(self, work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        """Do independent work on the free cores. It may nest. Each item should use one thread."""
        return self.workers.map(work, items)

    def map_resumably(
        self, work: Callable[[Item, Self], Value], items: Sequence[Item], about: Any
    ) -> list[Value]:
        """`map` for the parts of a long fit, so that a resumed run does only those that are left.

        `work` gets an item and a context, and returns what a state may hold. `about` is all that
        the items and their results follow from, but for the task and the seed.
        """
        store = self.store if len(items) > 1 else None
        own = replace(self, store=store and store.within((about, self.task, self.seeded)))
        works = enumerate(partial(work, item) for item in items)
        return self.map(lambda each: own.kept(*each, _WORTH_KEEPING), works)

    def cores(self, most: int) -> AbstractContextManager[int]:
        """Borrow idle cores for a library's own threads: `with context.cores(8) as threads`.

        Other work waits until they are returned, so borrow for a short stretch at a time.
        """
        return self.workers.borrowing(most)

    def note(self, text: str) -> None:
        """Tell the user something, in a sentence."""
        self.emit(Note(self.forecaster, text))

    def epoch(self, epoch: int, loss: float, held_out: float | None = None) -> None:
        """Record a point of the loss curve."""
        held_out = None if held_out is None else float(held_out)
        self.emit(Epoch(self.forecaster, self.part, epoch, float(loss), held_out))

    def checkpoint(self) -> None:
        """Raise `CancelledError` if the run was cancelled. Call it now and then in a long fit."""
        self.workers.checkpoint()

    def within(self, *parts: str) -> Self:
        return replace(self, part=", ".join(filter(None, (self.part, *parts))))

    def muted(self) -> Self:
        return self.telling(lambda event: isinstance(event, Drew))

    def telling(self, told: Callable[[Event], bool]) -> Self:
        """With only some of its events passed on."""
        emit = self.emit
        return replace(self, emit=lambda event: emit(event) if told(event) else None)

    def once(self, key: Hashable, make: Callable[[Self], Value]) -> Value:
        """Make a value once for all who ask while another holds it. Each hears its events."""
        return self._heard(lambda made: self.cache.share(key, made, self.workers), make)

    def kept(self, about: Any, make: Callable[[Self], Value], least: float = 0) -> Value:
        """What `make` gives, or gave in an interrupted run. Its events are heard either way."""
        if (store := self.store) is None:
            return make(self)
        about = (about, self.part)
        return self._heard(
            lambda made: store.kept(about, made, least),
            lambda own: make(replace(own, store=store.within(about))),
        )

    def _heard(
        self,
        serve: Callable[[Callable[[], tuple[Value, list[Event]]]], tuple[Value, list[Event]]],
        make: Callable[[Self], Value],
    ) -> Value:
        """`serve` may give a value that was made earlier, whose events are then told again."""
        heard: list[Event] = []

        def emit(event: Event) -> None:
            heard.append(event)
            self.emit(event)

        value, events = serve(lambda: (make(replace(self, emit=emit)), heard))
        for event in () if events is heard else events:
            self.emit(replace(event, forecaster=self.forecaster))
        return value
