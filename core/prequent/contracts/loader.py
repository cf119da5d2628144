"""The loader contract."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd
from pydantic import Field

from prequent.contracts.plugin import Plugin, Plugins
from prequent.lazy import lazy
from prequent.panel import Panel
from prequent.spec.data import Data, DateOrder, Decimal, Zone
from prequent.spec.section import Section


class Layout(Section):
    """What was inferred about a table, kept so that newer rows are read the same way.

    Stored in saved forecasters: fields may be added with a default, but never changed.
    """

    time: str | None
    """The time column, or None for a table that has none."""
    frequency: str
    """The clock, as `data.frequency` would name it."""
    dated: bool = True
    """Whether times are dates, not numbers."""
    step: str | None = None
    """On the `rows` clock, the usual step, by which future times are stamped."""
    timezone: Zone | None = None
    """The zone of local time, or None for dates without one."""
    date_order: DateOrder | None = None
    """The order of day, month and year, where dates left it open."""
    decimal: Decimal | None = None
    """The decimal mark, where numbers were text that showed one."""
    by_file: bool = False
    """Whether each file is a series, named by its stem, or by a frame's column `series`."""
    categories: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """The values of each `known` or `static` column of text, in the order of their 0/1 columns."""


@dataclass(frozen=True, eq=False)
class Request:
    """What a loader is asked for: the `frame`, or else what `data.path` names."""

    data: Data
    horizon: int
    registry: Plugins
    frame: pd.DataFrame | None = None
    layout: Layout | None = None
    """Of the training data, when newer data is read: it must get the same columns and clock,
    however few rows it has. At horizon 0 its target may be absent."""


@dataclass(frozen=True, eq=False)
class Dataset:
    partitions: Sequence[Callable[[], Panel]]
    """Each loads some whole series, with the same columns as the others. A small table has one."""
    layout: Layout
    notes: tuple[str, ...] = ()
    """What was inferred, merged or left out, in plain sentences."""

    @lazy
    def panel(self) -> Panel:
        """All partitions as one."""
        return Panel.joined([load() for load in self.partitions])


class Loader(Plugin):
    """Turns a run's data into series on a clock. Its errors give whole keys: `("data", "time")`."""

    kind: ClassVar[str] = "loader"

    @abstractmethod
    def load(self, request: Request) -> Dataset: ...

    @abstractmethod
    def read(self, request: Request) -> pd.DataFrame:
        """The typed table before it meets the clock, which the audit alters and hands to `load`.

        `attrs["time"]` and `attrs["series"]` name those columns; the latter is None for one series.
        """

    @abstractmethod
    def instant(self, written: str, panel: Panel) -> float:
        """A date or number from the run file, on the scale of `panel.instants`."""
