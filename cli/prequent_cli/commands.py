"""The commands that work on data. Each imports what it needs, to keep `--help` quick."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import prequent
from prequent import Host, IncompleteError, InputError, Recipe, Registry, Run, Study
from prequent_cli import flags
from prequent_cli.terminal import say

DEFAULT_OUT = Path("prequent-out")

Text = str | None
Texts = list[str] | None
Steps = int | None
RunFile = Annotated[Path, Argument(metavar="RUN.yaml", help="The run file.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
Workers = Annotated[int | None, Option(min=1, metavar="N", help="Threads. Default: one a core.")]
Dask = Annotated[
    str | None, Option(metavar="ADDRESS", help="Fit on this Dask scheduler's workers.")
]
Resume = Annotated[
    bool, Option("--resume", metavar="", help="Continue an interrupted run on this --out.")
]
Missing = Annotated[
    list[str] | None,
    Option(help="One more way to write a gap, such as -999; [] for none. Repeatable."),
]


def _flag(panel: str, takes: str, text: str, *flag: str) -> Any:
    return Option(*flag, metavar=takes, help=text, rich_help_panel=panel, show_default=False)


_what = partial(_flag, "What to forecast")
_column = partial(_flag, "Columns and inputs")
_row = partial(_flag, "Rows and steps")
_file = partial(_flag, "How the file is written")


def run(
    files: Annotated[list[str], Argument(metavar="RUN.yaml|DATA...", help="A run file, or data.")],
    out: Out = DEFAULT_OUT,
    workers: Workers = None,
    dask: Dask = None,
    resume: Resume = False,
    target: Annotated[Texts, _what("COLUMN +", "A column to forecast. Required.")] = None,
    horizon: Annotated[Steps, _what("STEPS", "How far to forecast. Required.")] = None,
    gap: Annotated[Steps, _what("STEPS", "Steps to skip before the first forecast.")] = None,
    issue: Annotated[Text, _what("TIME", "When forecasts are made: 09:00, Mon or both.")] = None,
    predict: Annotated[Text, _what("KIND", "value or direction.")] = None,
    quantiles: Annotated[Texts, _what("LIST +", "Such as 0.05,0.5,0.95.")] = None,
    range: Annotated[
        Texts, _what("LOW,HIGH +", "What the target can be: 0,null, or for one of several, y=0,9.")
    ] = None,
    season: Annotated[Steps, _what("STEPS", "The length of a season; 1 for none.")] = None,
    test: Annotated[Text, _what("SPAN", "What to test on: 20%, N steps, or from a date.")] = None,
    time: Annotated[Text, _column("COLUMN", "The dates or step numbers.")] = None,
    series: Annotated[Texts, _column("COLUMN +", "Names the series, in a table of many.")] = None,
    totals: Annotated[
        Texts, _column("COLUMNS +", "Add sums by store, by store,item, or of all: '*'.")
    ] = None,
    independent: Annotated[
        bool | None, _column("", "The series' clocks are unrelated.", "--independent")
    ] = None,
    past: Annotated[Texts, _column("COLUMN +", "An input that is known up to now.")] = None,
    known: Annotated[Texts, _column("COLUMN +", "An input that is known ahead.")] = None,
    static: Annotated[Texts, _column("COLUMN +", "An input that is fixed for a series.")] = None,
    calendar: Annotated[Texts, _column("PART +", "An input: hour, weekday or month.")] = None,
    holidays: Annotated[Text, _column("PLACE", "Holidays as inputs: DE, AU-VIC, NYSE.")] = None,
    where: Annotated[Texts, _row("COLUMN=VALUE +", "Keep only these rows.")] = None,
    start: Annotated[Text, _row("DATE", "The first date to use.")] = None,
    end: Annotated[Text, _row("DATE", "The last date to use.")] = None,
    frequency: Annotated[Text, _row("STEP", "Such as 30min, D, or rows for one a row.")] = None,
    resample: Annotated[Text, _row("HOW", "Merge the rows of a step: mean, sum, ...")] = None,
    duplicates: Annotated[Text, _row("HOW", "Merge rows of one time: mean, last, ...")] = None,
    gaps: Annotated[Text, _row("KIND", "A step with no row is zero or missing.")] = None,
    stamps: Annotated[Text, _row("end", "Each time ends its interval.")] = None,
    timezone: Annotated[Text, _row("ZONE", "Of local times, such as Europe/Berlin.")] = None,
    missing: Annotated[Texts, _file("CODE +", "A gap, such as -999; [] for none.")] = None,
    wide: Annotated[bool | None, _file("", "Time runs across.", "--wide/--no-wide")] = None,
    time_format: Annotated[Text, _file("FORMAT", "Such as %y%m%d.")] = None,
    date_order: Annotated[Text, _file("ORDER", "dmy, mdy or ymd.")] = None,
    decimal: Annotated[Text, _file("MARK", "A point or a comma.")] = None,
    encoding: Annotated[Text, _file("NAME", "Of a text file, such as cp1250.")] = None,
    separator: Annotated[Text, _file("MARK", "Between a text file's cells.")] = None,
    sheet: Annotated[Text, _file("NAME", "Of a workbook.")] = None,
) -> None:
    """Backtest, refit the best forecaster on all the data, forecast, and save it.

    prequent run sales.csv --target units --horizon 14

    prequent run run.yaml

    A run file takes only the first group of options. Those marked + may be repeated.
    """
    from prequent_cli.hosting import hosting
    from prequent_cli.outputs import as_text
    from prequent_cli.quick import quick_study
    from prequent_cli.run_file import RUN_FILE, own_run_file
    from prequent_cli.running import carry_out

    reader = _given(encoding=encoding, separator=separator, sheet=sheet)
    data = _given(
        time=time,
        target=target,
        series=series,
        totals=totals and flags.totals(totals, series or []),
        independent=independent,
        past=past,
        known=known,
        static=static,
        calendar=calendar,
        holidays=holidays,
        where=where and flags.where(where),
        start=start,
        end=end,
        frequency=frequency,
        resample=resample,
        duplicates=duplicates,
        gaps=gaps,
        missing=missing and flags.missing(missing),
        wide=wide,
        time_format=time_format,
        stamps=stamps,
        timezone=timezone,
        date_order=date_order,
        decimal=decimal,
        range=range and flags.ranges(range, target or []),
        reader={"name": "excel" if sheet else _text_reader(files[0]), **reader} if reader else None,
    )
    keys = _given(horizon=horizon, gap=gap, issue=issue, predict=predict, season=season)
    keys |= _given(backtest=test and {"test": test})
    keys |= _given(quantiles=quantiles and ",".join(quantiles).split(","))
    file, several = files[0], len(files) > 1
    is_run_file = not several and Path(file).suffix.lower() in (".yaml", ".yml")
    if is_run_file and (data or keys):
        raise InputError(f"{file} is a run file: set {next(iter(data | keys))!r} in it instead.")
    if not is_run_file and (target is None or horizon is None):
        raise InputError(f"To forecast from {file}, add --target COLUMN and --horizon STEPS.")
    if is_run_file:
        carry_out(_from_file(Path(file)), hosting(workers, dask), out, live=True, resume=resume)
        return
    carry_out(
        lambda host: quick_study({"path": files if several else file, **data}, keys, host),
        hosting(workers, dask),
        out,
        live=True,
        extra=lambda run, folder: {RUN_FILE: as_text(own_run_file(run, folder))},
        resume=resume,
    )


def backtest(
    file: RunFile,
    out: Out = DEFAULT_OUT,
    workers: Workers = None,
    dask: Dask = None,
    resume: Resume = False,
) -> None:
    """Score the forecasters against the baselines, with no forecast."""
    from prequent_cli.hosting import hosting
    from prequent_cli.running import carry_out

    carry_out(_from_file(file), hosting(workers, dask), out, live=False, resume=resume)


def fit(
    file: RunFile,
    forecaster: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="Which, if several. TARGET=NAME is for one of several targets."
        ),
    ] = None,
    out: Annotated[Path, Option(metavar="MODEL", help="The file to save.")] = Path(
        "model.prequent"
    ),
    workers: Workers = None,
    dask: Dask = None,
    resume: Resume = False,
) -> None:
    """Fit one forecaster on all the data, and save it."""
    from prequent_cli.hosting import hosting
    from prequent_cli.outputs import check_file, data_files, write_file
    from prequent_cli.ownership import MODEL
    from prequent_cli.resuming import working

    spec = Run.from_yaml(file)
    check_file(out, MODEL, file, *data_files(spec))
    names = flags.forecasters(forecaster or [], spec.data.targets)

    def save(fitted: prequent.Fitted, path: Path) -> None:
        write_file(path, MODEL, lambda saved: saved.write(fitted.to_bytes()))
        say(f"Saved {fitted.name} to {path}")

    with working(out, resume, model=True) as work:
        try:
            with hosting(workers, dask) as host:
                fitted = prequent.fit(spec, forecaster=names, **work.hosted(host))
        except IncompleteError as incomplete:
            if incomplete.result is not None:
                # Some targets are lacking, so it must not take the place of a whole model.
                save(incomplete.result, out.with_stem(f"{out.stem}-incomplete"))
            raise
        save(fitted, out)
        work.end()


def forecast(
    model: Annotated[Path, Argument(metavar="MODEL", help="A saved forecaster, or its folder.")],
    data: Annotated[
        list[Path], Option(metavar="PATH", help="The data up to now. Repeatable, or a folder.")
    ],
    out: Annotated[Path | None, Option(metavar="CSV", help="Default: standard output.")] = None,
    missing: Missing = None,
    dask: Dask = None,
) -> None:
    """Forecast from new data with a saved forecaster, with no refit, and answer its questions."""
    from prequent_cli.forecasting import forecast_to
    from prequent_cli.hosting import hosting
    from prequent_cli.outputs import check_file
    from prequent_cli.ownership import FORECAST

    model = model_file(model)
    if out:
        check_file(out, FORECAST, model, *data)
    forecast_to(out, model, data, lambda host: opened(model, missing, host), hosting(None, dask))


def audit(
    file: RunFile, out: Out = DEFAULT_OUT, workers: Workers = None, dask: Dask = None
) -> None:
    """Look for look-ahead by changing the future. Exits 1 if any is found."""
    import prequent_verify
    from prequent_cli.hosting import hosting
    from prequent_cli.outputs import check_file, data_files, write_file
    from prequent_cli.ownership import AUDIT
    from prequent_cli.sheets import as_csv

    spec = Run.from_yaml(file)
    check_file(out / "audit.csv", AUDIT, *data_files(spec))
    with hosting(workers, dask) as host:
        found = prequent_verify.audit(spec, **host)
    try:
        write_file(out / "audit.csv", AUDIT, as_csv(found.checks))
    finally:
        for names, checks in found.checks.groupby(list(found.checks)[:-3], sort=False):
            say(": ".join(map(str, names)))
            for *_, check, passed, detail in checks.itertuples(index=False):
                say(f"  {check}: {'yes' if passed else 'NO'}. {detail}")
        leaking = prequent.listing(found.leaking)
        say(f"Look-ahead found in {leaking}." if leaking else "No look-ahead found.")
    if leaking:
        raise typer.Exit(1)


def init(
    recipe: Annotated[str, Argument(help="A recipe: see `prequent plugins`.")],
    out: Annotated[Path | None, Option(metavar="RUN.yaml", help="Default: RECIPE.yaml.")] = None,
) -> None:
    """Write a study's recipe as a commented run file."""
    text = Registry().build(Recipe, recipe).text().encode()
    out = out or Path(f"{recipe}.yaml")
    if not os.path.lexists(out):
        with prequent.replacing(out) as file:
            file.write(text)
    elif not out.is_file() or out.read_bytes() != text:
        raise InputError(f"{out} exists already. Move it, or choose another --out.")
    say(f"Wrote {out}. Its first lines say which data it needs. Then: prequent run {out}")


def _text_reader(file: str) -> str:
    return "json" if Path(file).suffix.lower().removesuffix("l").endswith("json") else "csv"


def model_file(model: Path) -> Path:
    return model / "model.prequent" if model.is_dir() else model


def opened(model: Path, missing: list[str] | None, host: Host) -> prequent.Fitted:
    """The saved forecaster, told of the gaps that `--missing` names."""
    fitted = prequent.load(model, host["registry"])
    return fitted.with_missing(flags.missing(missing)) if missing else fitted


def _from_file(file: Path) -> Callable[[Host], Study]:
    return lambda host: Study(Run.from_yaml(file), **host)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
