"""The `data` section of a run file."""

from typing import Any, Literal

from prequent.spec.section import PluginSpec, Section


class Data(Section):
    """Where the data is, and which columns play which part."""

    path: str | list[str] | None = None
    """A file, relative to the run file. A list or a glob makes each file a series."""
    time: str | None = None
    """The column of dates or numbers. Found when left out."""
    target: str
    """The column to forecast."""
    series: str | None = None
    past: tuple[str, ...] = ()
    known: tuple[str, ...] = ()
    static: tuple[str, ...] = ()
    calendar: tuple[Literal["hour", "weekday", "month"], ...] = ()
    frequency: str | None = None
    where: dict[str, Any] = {}
    reader: PluginSpec | None = None
