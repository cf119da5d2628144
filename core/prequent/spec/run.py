"""A whole run."""

import datetime
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, ValidationError, field_validator, model_validator

from prequent.errors import InputError, under
from prequent.spec import runfile
from prequent.spec.data import Data
from prequent.spec.forecaster import Forecaster, Several
from prequent.spec.grid import Cell, cells
from prequent.spec.schedule import recurrence
from prequent.spec.section import PluginSpec, Section, explain, validate

MAX_HORIZON = 10_000
MAX_LEVEL = 99.8
MAX_CELLS = 200
MAX_SEEDS = 30
BASELINES = ("naive", "seasonal_naive")


class Backtest(Section):
    """Which forecasts are scored."""

    test: int | str | None = None
    """Each series' last `20%`, its last N steps, or from a date. Left out: 20%, or the horizon."""
    test_series: Several[str] = ()
    """Instead of `test`: train on the other series, and test on these."""
    stride: int = Field(default=1, ge=1)
    """Steps from one origin to the next; with `issue`, rounded up to whole days or weeks."""
    refit: Literal["never"] | Annotated[int, Field(ge=1)] = "never"
    """Fit again every so many origins."""

    @field_validator("test", mode="before")
    @classmethod
    def _check_test(cls, test: Any) -> Any:
        if isinstance(test, datetime.date):
            return test.isoformat()
        if isinstance(test, str) and "%" in test:
            share = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*%\s*", test)
            if share and 0 < float(share[1]) < 100:
                return f"{share[1]}%"
        elif not isinstance(test, bool | float) and not (isinstance(test, int) and test < 1):
            return int(test) if isinstance(test, str) and test.isdecimal() else test
        raise ValueError(
            f"{test!r} is no test span. Give a share between 0% and 100%, such as 20%, "
            "a number of steps, or a date"
        )

    @field_validator("refit", mode="before")
    @classmethod
    def _check_refit(cls, refit: Any) -> Any:
        if refit != "never" and not (type(refit) is int and refit >= 1):
            raise ValueError(f"give `never`, or a number of origins from 1 up, not {refit!r}")
        return refit

    @field_validator("test_series", mode="before")
    @classmethod
    def _names_as_text(cls, names: Any) -> Any:
        return [str(name) for name in (names if isinstance(names, list | tuple) else [names])]

    @model_validator(mode="after")
    def _one_way_to_test(self) -> Self:
        if self.test_series and (self.test is not None or self.refit != "never"):
            raise InputError("It cannot go with `test` or `refit`. Keep one.", ("test_series",))
        return self


class Asked(Section):
    """One question. It has one of these keys."""

    total: int | None = Field(default=None, ge=1)
    """The sum of the first so many steps."""
    below: float | None = Field(default=None, allow_inf_nan=False)
    """The chance that any step is below this."""
    above: float | None = Field(default=None, allow_inf_nan=False)
    """The chance that any step is above this."""

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give one of `total`, `below` and `above`, as in {total: 14}")
        return self


class Run(Section):
    """What to forecast, with what, and how to judge it. A mistake raises `InputError`."""

    data: Data
    """The data."""
    horizon: int = Field(ge=0, le=MAX_HORIZON)
    """Steps to forecast. 0 estimates the present from the `past` columns, without the target."""
    gap: int = Field(default=0, ge=0, le=MAX_HORIZON)
    """Steps between the origin and the first one forecast. `step` still counts from the origin."""
    issue: str | None = None
    """Origins fall only at this local time: `09:00`, `Mon` or `Mon 09:00`."""
    predict: Literal["value", "direction"] = "value"
    """The value, or its direction: 1 if above the last value known, else 0."""
    season: int | None = Field(default=None, ge=1)
    """Steps in a season; 1 for none. Follows from the clock given 1.5 seasons to train on."""
    backtest: Backtest = Field(default_factory=Backtest)
    """Which forecasts are scored."""
    forecasters: dict[str, Forecaster] = Field(
        default_factory=lambda: {"auto": Forecaster(model=PluginSpec(name="auto"))}
    )
    """Forecasters by name, `auto` if left out. The baselines are added."""
    metrics: Several[PluginSpec] = ()
    """The first ranks the forecasters. Left out: `mae`; `rmsse` where most training readings
    are zero; `accuracy` for direction."""
    levels: Several[float] = ()
    """Interval levels in percent, such as `[80, 95]`."""
    quantiles: Several[Annotated[float, Field(ge=0.001, le=0.999)]] = ()
    """Probabilities, such as `[0.05, 0.5, 0.95]`: the columns `q0.05`, `q0.5` and `q0.95`."""
    questions: dict[str, Asked] = Field(default_factory=dict)
    """Questions about the whole path, by name."""
    reconcile: PluginSpec | None = None
    """How totals and their parts are made to add up, or `none`. Left out, with `totals`: `mint`."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """The only source of randomness."""
    seeds: Several[Annotated[int, Field(ge=0, lt=2**31)]] = ()
    """In place of `seed`: backtest each forecaster that uses randomness with each of these, and
    score the mean. A live forecast takes the first."""
    observers: Several[PluginSpec] = ()
    """Plugins that hear the run's events."""
    recipe: str | None = None
    """The recipe whose published figures are shown beside the scores."""

    _source: runfile.RunFile | None = PrivateAttr(default=None)

    if not TYPE_CHECKING:

        def __init__(self, **keys: Any) -> None:
            try:
                super().__init__(**keys)
            except ValidationError as error:
                raise explain(type(self), keys, error) from None

    @field_validator("issue")
    @classmethod
    def _a_time(cls, issue: str | None) -> str | None:
        if issue is not None:
            recurrence(issue)
        return issue

    @field_validator("levels")
    @classmethod
    def _in_order(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        for level in levels:
            if not 1 <= level <= MAX_LEVEL:
                raise ValueError(f"a level is in percent, from 1 to {MAX_LEVEL}, not {level:g}")
        return tuple(sorted(set(levels)))

    @field_validator("quantiles")
    @classmethod
    def _rising(cls, quantiles: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(quantiles)))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.predict == "direction" and self.horizon == 0:
            raise InputError("A direction needs a horizon of 1 or more.", ("horizon",))
        for key in ("gap", "issue"):
            if getattr(self, key) and not self.horizon:
                raise InputError("It needs a horizon of 1 or more. Remove it.", (key,))
        if self.data.totals:
            if self.predict == "direction" or not self.horizon or self.backtest.test_series:
                problem = "Totals cannot go with a direction, horizon 0 or `test_series`."
                raise InputError(problem, ("data", "totals"))
        elif self.reconciler:
            raise InputError(["Name the sums under ", ("data", "totals"), "."], ("reconcile",))
        for key in ("levels", "quantiles", "questions"):
            if self.predict == "direction" and getattr(self, key):
                raise InputError(f"A direction has only a probability. Remove `{key}`.", (key,))
        for name, asked in self.questions.items():
            if (asked.total or 1) > self.horizon:
                problem = f"It takes a horizon of {asked.total or 1:,} or more. Raise `horizon`."
                raise InputError(problem, ("questions", name))
        for name in BASELINES:
            if self.forecasters.get(name) not in (None, baseline(name)):
                raise InputError(
                    "This name belongs to a baseline. Choose another.", ("forecasters", name)
                )
        return self

    @field_validator("seeds", mode="before")
    @classmethod
    def _not_a_count(cls, seeds: Any) -> Any:
        if isinstance(seeds, int):
            raise InputError("List the seeds, such as [0, 1, 2] for three.")
        return seeds

    @model_validator(mode="after")
    def _check_repeats(self) -> Self:
        if not len({*self.seeds}) == len(self.seeds) <= MAX_SEEDS:
            raise InputError(f"Give up to {MAX_SEEDS} seeds, each once.", ("seeds",))
        if self.seed not in (0, self.first_seed):
            raise InputError("`seeds` takes its place. Remove it.", ("seed",))
        count = 0
        for name, spec in self.forecasters.items():
            count += math.prod(map(len, spec.vary.values())) if spec.vary else 0
            if count > MAX_CELLS:
                problem = f"`vary` makes {count:,} forecasters; a run's limit is {MAX_CELLS}."
                raise InputError(f"{problem} Split the run.", ("forecasters", name, "vary"))
        if len(self.expanded) < count + sum(not each.vary for each in self.forecasters.values()):
            raise InputError("`vary` makes a name that is in use. Rename one.", ("forecasters",))
        return self

    @property
    def cells(self) -> dict[str, Cell]:
        """The forecasters that `vary` makes, by name."""
        found: dict[str, Cell] = {}
        for name, spec in self.forecasters.items():
            with under("forecasters", name):
                found.update(cells(name, spec) if spec.vary else ())
        return found

    @property
    def expanded(self) -> dict[str, Forecaster]:
        """The forecasters that are run: those without `vary`, then the cells of the others."""
        plain = {name: spec for name, spec in self.forecasters.items() if not spec.vary}
        return plain | {name: cell.forecaster for name, cell in self.cells.items()}

    @property
    def first_seed(self) -> int:
        """`seed`, or the first of `seeds`."""
        return self.seeds[0] if self.seeds else self.seed

    @property
    def reach(self) -> int:
        """The furthest step that is forecast."""
        return self.gap + self.horizon

    @property
    def by_target(self) -> dict[str, Self]:
        """The run of each target alone.

        At horizon 0 the other targets are no inputs: when one is estimated, so are they.
        """
        alone = {each: self.data.for_target(each, bool(self.horizon)) for each in self.data.targets}
        return {
            target: self if data is self.data else self.model_copy(update={"data": data})
            for target, data in alone.items()
        }

    @property
    def reconciler(self) -> PluginSpec | None:
        """The reconciler in force, or None."""
        spec = self.reconcile or PluginSpec(name="mint" if self.data.totals else "none")
        return None if spec.name == "none" else spec

    @classmethod
    def from_yaml(cls, path: str | PathLike[str]) -> Self:
        """Read a run file. `data.path` is taken relative to it."""
        source = runfile.read(Path(path))
        with source.locating():
            run = validate(cls, source.keys)
        run = run.model_copy(update={"data": anchored(run.data, source.path.parent)})
        for name, cell in run.cells.items():
            if line := source.lines.get(("forecasters", cell.grid)):
                source.lines["forecasters", name] = line
        run._source = source
        return run

    def to_yaml(self) -> str:
        """The run file that `from_yaml` reads back as this run."""
        return runfile.write(self.model_dump(mode="json", exclude_unset=True))

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Add the run file's name and line to an `InputError` raised inside."""
        if self._source is None:
            yield
        else:
            with self._source.locating():
                yield


def baseline(name: str) -> Forecaster:
    return Forecaster(model=PluginSpec(name=name))


def anchored(data: Data, folder: Path) -> Data:
    """`data` with its paths made absolute, starting from `folder`."""

    def absolute(path: str) -> str:
        return str(folder.absolute() / Path(path).expanduser())

    if data.path is None:
        return data
    paths = absolute(data.path) if isinstance(data.path, str) else list(map(absolute, data.path))
    return data.model_copy(update={"path": paths})
