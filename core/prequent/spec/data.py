"""The `data` section of a run file."""

import datetime as dt
import math
import re
import zoneinfo
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from prequent.errors import InputError, listing, suggest
from prequent.spec.section import PluginSpec, Section, validate


def _check_zone(name: str) -> str:
    if re.fullmatch(r"(UTC)?[+-][01]\d:[0-5]\d", name):
        return name
    try:
        return zoneinfo.ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        remedy = suggest(name, sorted(zoneinfo.available_timezones()))
        raise InputError(f"There is no time zone {name!r}. {remedy}") from None


Zone: TypeAlias = Annotated[str, AfterValidator(_check_zone)]
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
Decimal: TypeAlias = Literal[".", ","]
Moment: TypeAlias = int | float | str
_Ends: TypeAlias = tuple[float | None, float | None]

# Plugins, and the results of each target, are only ever given one.
if TYPE_CHECKING:
    _Target: TypeAlias = str
    _Range: TypeAlias = _Ends
else:
    _Target = str | Annotated[tuple[str, ...], Field(min_length=1)]
    _Range = _Ends | dict[str, _Ends]


class Data(Section):
    """Where the data is, and which columns play which part. Other columns are not used."""

    path: str | list[str] | None = None
    """A file or a folder of Parquet files, relative to the run file. A list or a glob makes each
    file a series."""
    time: str | None = None
    """The column of dates or numbers. Found when left out."""
    target: _Target
    """The column to forecast. Of several, each is forecast with the others as `past` columns."""
    series: str | tuple[str, ...] | None = None
    """The column that names the series, where one table holds many. Several, as in
    `[store, item]`, give names such as `north/tea`. Left out: `unique_id`, beside `ds`."""
    totals: tuple[tuple[str, ...], ...] = ()
    """Sums to add as series, each by some of the `series` columns: `[[], [store]]` adds the sum of
    all, `*/*`, and one for each store, such as `north/*`. `"*"` is the same as `[]`."""
    independent: bool | None = None
    """The series' clocks are unrelated, as in a competition or a set of lab runs, so one's later
    steps may be learned from before another's are forecast. Left out: with no time column."""
    past: tuple[str, ...] = ()
    """Columns of numbers that are known up to the origin."""
    known: tuple[str, ...] = ()
    """Columns that are known ahead. Rows after the last target value supply their future."""
    static: tuple[str, ...] = ()
    """Columns with one value for each series."""
    calendar: tuple[Literal["hour", "weekday", "month"], ...] = ()
    """Inputs made from the local time of each step."""
    holidays: str | None = None
    """A country such as `DE`, a subdivision such as `AU-VIC` or an exchange such as `NYSE`. Its
    holidays and the days around them become `known` columns."""
    frequency: str | None = None
    """The clock: a pandas frequency such as `30min`, `D` or `MS`, a number for numeric time, or
    `rows` for one step a row. Inferred when left out."""
    resample: Literal["mean", "sum", "min", "max", "first", "last"] | None = None
    """How to merge the readings in each step of `frequency`. A day, week or month is dated as
    pandas dates it, and a shorter step by its end."""
    duplicates: Literal["mean", "sum", "first", "last"] | None = None
    """What to keep of rows that share a time but differ. They are refused when left out."""
    range: _Range | None = None
    """What the target can be, such as `[0, 100]` or `[0, null]`. Forecasts keep to it. Left out:
    not negative, for a series that has shown as much. Several targets share it, or have one each,
    as in `{load: [0, null]}`."""
    gaps: Literal["zero", "missing"] | None = None
    """What a step with no row is. Left out: zero where rows are summed, else missing."""
    missing: tuple[float | str, ...] | None = None
    """More ways to write a gap, such as `[-9999, n.a.]`. `[]` says that every number is a
    reading, even one that looks like an error code."""
    wide: bool | None = None
    """Time runs across the columns, and `target` is a name for the values."""
    time_format: str | None = None
    """The form of stamps that are not recognised, in `strptime`'s codes, such as `%y%m%d`."""
    stamps: Literal["start", "end"] = "start"
    """`end` if each stamp ends its interval, as meters write: midnight is of the day before."""
    where: dict[str, Any] = Field(default_factory=dict)
    """Keep the rows in which each of these columns holds the given value, or one of a list."""
    start: Moment | None = None
    """The first date or number to use, inclusive."""
    end: Moment | None = None
    """The last date or number to use, inclusive. A date with no time includes its whole day."""
    timezone: Zone | None = None
    """The zone of local time, such as `Europe/Berlin` or `+01:00`. Zoned stamps are converted."""
    date_order: DateOrder | None = None
    """How to read dates such as `01/02/2024`: `dmy` is day first. Inferred when left out."""
    decimal: Decimal | None = None
    """The decimal mark of numbers written as text. Inferred when left out."""
    reader: PluginSpec | None = None
    """The reader and its options. Chosen by the file's suffix when left out."""
    loader: PluginSpec = PluginSpec.model_construct(name="table")
    """What turns the data into series on a clock."""

    @field_validator("time", "frequency", mode="before")
    @classmethod
    def _text(cls, value: Any) -> Any:
        """YAML reads a column called `2020`, or a step of `5`, as a number."""
        return str(value) if type(value) in (int, float) else value

    @field_validator("target", "series", mode="before")
    @classmethod
    def _keys(cls, value: Any) -> Any:
        names = value if value is None else cls._names(value)
        return names[0] if isinstance(names, list) and len(names) == 1 else names

    @field_validator("totals", mode="before")
    @classmethod
    def _groupings(cls, value: Any) -> Any:
        groups = cls._names(value)
        if not isinstance(groups, list):
            return groups
        return [() if each in ("*", ["*"], ("*",)) else cls._names(each) for each in groups]

    @field_validator("range")
    @classmethod
    def _ranges(cls, value: Any, info: ValidationInfo) -> Any:
        target = info.data.get("target")
        named = value if isinstance(value, dict) else {}
        for low, high in named.values() or [value or (None, None)]:
            if not (-math.inf if low is None else low) < (math.inf if high is None else high):
                raise InputError("Give the lowest value, then a higher one or null.")
        targets = [target] if isinstance(target, str) else target or named
        for name in named.keys() - {*targets}:
            raise InputError(f"{name!r} is no target. {suggest(name, targets)}", (name,))
        return named.get(target) if isinstance(value, dict) and isinstance(target, str) else value

    @field_validator("missing", mode="before")
    @classmethod
    def _codes(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | int | float) else value

    @field_validator("past", "known", "static", "calendar", mode="before")
    @classmethod
    def _names(cls, value: Any) -> Any:
        names = [value] if isinstance(value, str | int) else () if value is None else value
        return [cls._text(name) for name in names] if isinstance(names, list | tuple) else names

    @field_validator("path", mode="before")
    @classmethod
    def _paths(cls, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [cls._paths(each) for each in value]
        return str(value) if hasattr(value, "__fspath__") else value

    @field_validator("start", "end", mode="before")
    @classmethod
    def _moment(cls, value: Any) -> Any:
        return value.isoformat() if isinstance(value, dt.date) else value

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        roles: dict[str, str] = {}
        for role, name in self.roles:
            if name in roles:
                raise InputError(
                    f"The column {name!r} is already named under `{roles[name]}`. "
                    "Give each column one role.",
                    (role,),
                )
            roles[name] = role
        if self.wide and self.targets[1:]:
            raise InputError("A wide table holds one target. Name only that.", ("target",))
        if self.resample and self.frequency in (None, "rows"):
            raise InputError("Set `frequency` to the step to resample to.", ("resample",))
        if self.gaps == "zero" and self.frequency == "rows":
            raise InputError("On the clock `rows`, no step lacks a row. Remove it.", ("gaps",))
        for place, columns in enumerate(self.totals):
            for name in set(columns) - set(self.series_columns):
                remedy = suggest(name, self.series_columns) if self.series else "Name it there."
                raise InputError(f"{name!r} is not under `series`. {remedy}", ("totals", place))
        return self

    @property
    def targets(self) -> tuple[str, ...]:
        """The columns under `target`."""
        return (self.target,) if isinstance(self.target, str) else self.target

    def for_target(self, target: str, beside: bool = True) -> Self:
        """With one of its targets, and the others `beside` it as the first `past` columns."""
        if self.targets == (target,):
            return self
        others = [each for each in self.targets if beside and each != target]
        ranges: Any = self.range
        own = {"range": ranges.get(target)} if isinstance(ranges, dict) else {}
        return self.model_copy(update={"target": target, "past": (*others, *self.past), **own})

    def with_missing(self, missing: Sequence[float | str]) -> Self:
        """With more ways to write a gap; or, given none, with every number a reading."""
        more = validate(Data, {"target": "y", "missing": missing}).missing or ()
        if self.missing and not more:
            raise InputError(
                f"It was fitted with {listing(self.missing)} as gaps, which must stay so. "
                "Make them blank in the data, and fit again with [].",
                ("data", "missing"),
            )
        both = tuple(dict.fromkeys([*(self.missing or ()), *more]))
        return self.model_copy(update={"missing": both})

    @property
    def series_columns(self) -> tuple[str, ...]:
        """The columns under `series`."""
        return (self.series,) if isinstance(self.series, str) else self.series or ()

    @property
    def roles(self) -> list[tuple[str, str]]:
        """Each named column, after the key that names it."""
        single = (
            ("time", self.time),
            *(("series", n) for n in self.series_columns),
            *(("target", n) for n in self.targets),
        )
        several = (("past", self.past), ("known", self.known), ("static", self.static))
        return [
            *((role, name) for role, name in single if name is not None),
            *((role, name) for role, names in several for name in names),
        ]
