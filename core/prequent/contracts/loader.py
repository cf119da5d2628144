"""The loader contract."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, TypeAlias

import pandas as pd
from pydantic import Field

from prequent.contracts.plugin import Plugin, Plugins
from prequent.errors import InputError
from prequent.lazy import lazy
from prequent.panel import Panel
from prequent.spec.data import Data, DateOrder, Decimal, Zone
from prequent.spec.section import Section

Period: TypeAlias = Literal["weeks", "weeks from Sunday", "fiscal years"]


class _Arrow(Protocol):
    def __arrow_c_stream__(self, requested_schema: None = None) -> object: ...


Frame: TypeAlias = pd.DataFrame | _Arrow
"""A pandas or Polars frame, or an Arrow table."""


def as_pandas(frame: Frame | None) -> pd.DataFrame | None:
    if frame is None or isinstance(frame, pd.DataFrame):
        return frame
    if not (hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "columns")):
        kinds = "a pandas or Polars DataFrame, or an Arrow table"
        raise InputError(f"Expected {kinds}, not {type(frame).__name__}.")
    import pyarrow as pa

    table: pd.DataFrame = (frame if hasattr(frame, "to_pandas") else pa.table(frame)).to_pandas()
    return table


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
    series: str | None = None
    """The column that was found to name the series, where the run names none."""
    period: Period | None = None
    """What stamps such as `202332` or `2000-01` were found to name, if not months."""
    gaps: Literal["zero", "missing"] = "missing"
    """What a step with no row is."""
    lines: bool = False
    """Whether rows are order lines, which all count, even if identical."""
    spacing: str | None = None
    """The clock that summed rows keep, if any: it tells whether they fill a step."""
    rest_days: tuple[int, ...] = ()
    """The weekdays, from 0 for Monday, without which a summed step is still whole."""
    first_day: int = 0
    """In days since 1970: resampled steps of several days, weeks or months count from it."""
    closed: tuple[tuple[int, int], ...] = ()
    """The spans that are off the clock, in microseconds from Monday 00:00, local time."""
    readings: dict[str, tuple[float, float, float]] = Field(default_factory=dict)
    """Each column's lowest and highest reading, and their grain: error codes lie far outside."""
    strays: dict[str, tuple[tuple[float, float], ...]] = Field(default_factory=dict)
    """The time and value of each cell that looked like a code, but was old and stood alone."""
    calendar_steps: bool = True
    """Whether a resampled day, week or month holds that period, and not what precedes its date."""
    plain_spaces: bool = True
    """Whether every kind of space in a name is an ordinary one."""
    shown_percent: bool = True
    """Whether a workbook's cell that shows 2% is 2, and not 0.02."""


def in_turn(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return [work(item) for item in items]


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
    each: Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]] = in_turn
    """`each(work, items)` does work on the run's threads or its cluster, and may reuse what an
    interrupted run found. `work` and the items are frozen dataclasses that say all that it reads;
    it returns what a `State` may hold."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """A run's data as a loader returns it."""

    partitions: Sequence[Callable[[], Panel]]
    """Each loads some whole series, with the same columns as the others. A small table has one."""
    layout: Layout
    """What was inferred, by which newer data is read."""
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
    def load(self, request: Request) -> Dataset:
        """The data as series on a clock."""

    @abstractmethod
    def read(self, request: Request) -> pd.DataFrame:
        """The typed table before it meets the clock, which the audit alters and hands to `load`.

        `attrs["time"]` and `attrs["series"]` name those columns; the latter is None for one series.
        Where rows are merged into steps, `attrs["step"]` names a column with each one's time.
        """

    @abstractmethod
    def instant(self, written: str, request: Request) -> float:
        """A date or number from the run file, on the scale of the panel's `instants`.

        No earlier step holds a reading from then on. `request` has the layout, and no frame.
        """
