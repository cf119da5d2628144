"""The commands that work on data. Each imports what it needs, to keep `--help` quick."""

import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import prequent
from prequent import Host, IncompleteError, InputError, Recipe, Registry, Run, Study
from prequent_cli import flags
from prequent_cli.terminal import say

DEFAULT_OUT = Path("prequent-out")
_DATA = "With a data file instead of a run file"

RunFile = Annotated[Path, Argument(metavar="RUN.yaml", help="The run file.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
Workers = Annotated[int | None, Option(min=1, help="Threads that compute. Default: one a core.")]
Dask = Annotated[
    str | None, Option(metavar="ADDRESS", help="Fit on this Dask scheduler's workers.")
]
Resume = Annotated[
    bool, Option("--resume", help="Reuse the jobs that an interrupted run on this --out finished.")
]
Missing = Annotated[
    list[str] | None,
    Option(help="One more way to write a gap, such as -999; [] for none. Repeatable."),
]


def _about(text: str, *flag: str) -> Any:
    return Option(*flag, help=text, rich_help_panel=_DATA, show_default=False)


def run(
    files: Annotated[list[str], Argument(metavar="RUN.yaml|DATA...", help="A run file, or data.")],
    out: Out = DEFAULT_OUT,
    workers: Workers = None,
    dask: Dask = None,
    resume: Resume = False,
    target: Annotated[list[str] | None, _about("A column to forecast. Repeatable.")] = None,
    horizon: Annotated[int | None, _about("How many steps to forecast.")] = None,
    gap: Annotated[int | None, _about("Steps between the origin and the first forecast.")] = None,
    issue: Annotated[str | None, _about("When forecasts are made: 09:00, Mon or both.")] = None,
    time: Annotated[str | None, _about("The time column.")] = None,
    series: Annotated[list[str] | None, _about("A column that names series. Repeatable.")] = None,
    totals: Annotated[
        list[str] | None,
        _about("Add sums by these --series: store, store,item, or '*' for all in one. Repeatable."),
    ] = None,
    independent: Annotated[
        bool | None, _about("The series' clocks are unrelated, as in lab runs.", "--independent")
    ] = None,
    past: Annotated[list[str] | None, _about("An input known up to now. Repeatable.")] = None,
    known: Annotated[list[str] | None, _about("An input known ahead. Repeatable.")] = None,
    static: Annotated[list[str] | None, _about("An input fixed for a series. Repeatable.")] = None,
    calendar: Annotated[list[str] | None, _about("hour, weekday or month. Repeatable.")] = None,
    holidays: Annotated[str | None, _about("Whose holidays are inputs: DE, AU-VIC, NYSE.")] = None,
    where: Annotated[list[str] | None, _about("Keep rows with COLUMN=VALUE. Repeatable.")] = None,
    start: Annotated[str | None, _about("The first date to use.")] = None,
    end: Annotated[str | None, _about("The last date to use.")] = None,
    frequency: Annotated[str | None, _about("The clock, such as 30min, D or rows.")] = None,
    resample: Annotated[str | None, _about("How to merge readings into --frequency.")] = None,
    duplicates: Annotated[str | None, _about("mean, sum, first or last.")] = None,
    gaps: Annotated[str | None, _about("What a step with no row is: zero or missing.")] = None,
    missing: Annotated[
        list[str] | None, _about("A way to write a gap, such as -999; [] for none. Repeatable.")
    ] = None,
    wide: Annotated[
        bool | None, _about("Time runs across the columns.", "--wide/--no-wide")
    ] = None,
    time_format: Annotated[str | None, _about("The form of stamps, such as %y%m%d.")] = None,
    stamps: Annotated[str | None, _about("end, if each stamp ends its interval.")] = None,
    timezone: Annotated[str | None, _about("The zone of local times.")] = None,
    date_order: Annotated[str | None, _about("dmy, mdy or ymd.")] = None,
    decimal: Annotated[str | None, _about("The decimal mark.")] = None,
    encoding: Annotated[str | None, _about("A text file's encoding.")] = None,
    separator: Annotated[str | None, _about("The character between a text file's cells.")] = None,
    sheet: Annotated[str | None, _about("A workbook's sheet.")] = None,
    season: Annotated[int | None, _about("Steps in a season; 1 for none.")] = None,
    test: Annotated[str | None, _about("The test span: 20%, N steps, or a date.")] = None,
    predict: Annotated[str | None, _about("value or direction.")] = None,
    range: Annotated[
        list[str] | None,
        _about(
            "What the target can be: LOW,HIGH, as in 0,null; TARGET=LOW,HIGH for one of several."
        ),
    ] = None,
    quantiles: Annotated[list[str] | None, _about("Such as 0.05,0.5,0.95. Repeatable.")] = None,
) -> None:
    """Backtest, refit the best forecaster on all the data, forecast, and save it."""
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
    data: Annotated[list[Path], Option(metavar="FILE", help="The data up to now. Repeatable.")],
    out: Annotated[Path | None, Option(metavar="CSV", help="Default: standard output.")] = None,
    missing: Missing = None,
) -> None:
    """Forecast from new data with a saved forecaster, with no refit, and answer its questions."""
    from prequent_cli.hosting import hosting
    from prequent_cli.outputs import answers_beside, check_file, write_files
    from prequent_cli.ownership import ANSWERS, FORECAST
    from prequent_cli.sheets import as_csv
    from prequent_cli.summary import show_answers, show_forecast

    model = model_file(model)
    if out:
        check_file(out, FORECAST, model, *data)
    with hosting() as host:
        fitted, source = opened(model, missing, host), data if len(data) > 1 else data[0]
        questions = fitted.task.questions
        beside = answers_beside(out, model, *data) if out and questions else None
        table = fitted.forecast(source)
        answers = fitted.answers(source) if questions else None
    if out:
        files = {out: (FORECAST, as_csv(table))}
        if beside and answers is not None:
            files[beside] = (ANSWERS, as_csv(answers))
        write_files(files)
        show_forecast(table)
    elif sys.stdout.isatty():
        as_csv(table)(text := io.BytesIO())
        say(text.getvalue().decode().removesuffix("\n"))
    else:
        as_csv(table)(typer.get_binary_stream("stdout"))
    if answers is not None:
        show_answers(answers, questions, sys.stdout if out else sys.stderr)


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
