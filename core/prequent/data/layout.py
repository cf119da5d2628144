"""What was inferred about a table, kept so that newer rows are read the same way."""

from pydantic import Field

from prequent.spec.data import DateOrder, Decimal, Zone
from prequent.spec.section import Section


class Layout(Section):
    """Stored in saved forecasters: fields may be added with a default, but never changed."""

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
