"""The commands that work on data. Each imports what it needs, to keep `--help` quick."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import prequent
from prequent import InputError, Recipe, Registry, Run, Study

DEFAULT_OUT = Path("prequent-out")
_DATA = "With a data file instead of a run file"

RunFile = Annotated[Path, Argument(metavar="RUN.yaml", help="The run file.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
Workers = Annotated[int | None, Option(min=1, help="Threads that compute. Default: one a core.")]
Dask = Annotated[
    str | None, Option(metavar="ADDRESS", help="Fit on this Dask scheduler's workers.")
]


def _about(text: str) -> Any:
    return Option(help=text, rich_help_panel=_DATA, show_default=False)


def run(
    files: Annotated[list[str], Argument(metavar="RUN.yaml|DATA...", help="A run file, or data.")],
    out: Out = DEFAULT_OUT,
    workers: Workers = None,
    dask: Dask = None,
    target: Annotated[str | None, _about("The column to forecast.")] = None,
    horizon: Annotated[int | None, _about("How many steps to forecast.")] = None,
    time: Annotated[str | None, _about("The time column.")] = None,
    series: Annotated[str | None, _about("The column that names each row's series.")] = None,
    past: Annotated[list[str] | None, _about("An input known up to now. Repeatable.")] = None,
    known: Annotated[list[str] | None, _about("An input known ahead. Repeatable.")] = None,
    static: Annotated[list[str] | None, _about("An input fixed for a series. Repeatable.")] = None,
    calendar: Annotated[list[str] | None, _about("hour, weekday or month. Repeatable.")] = None,
    start: Annotated[str | None, _about("The first date to use.")] = None,
    end: Annotated[str | None, _about("The last date to use.")] = None,
    frequency: Annotated[str | None, _about("The clock, such as 30min, D or rows.")] = None,
    resample: Annotated[str | None, _about("How to merge readings into --frequency.")] = None,
    duplicates: Annotated[str | None, _about("mean, sum, first or last.")] = None,
    timezone: Annotated[str | None, _about("The zone of local times.")] = None,
    date_order: Annotated[str | None, _about("dmy, mdy or ymd.")] = None,
    decimal: Annotated[str | None, _about("The decimal mark.")] = None,
    encoding: Annotated[str | None, _about("A text file's encoding.")] = None,
    separator: Annotated[str | None, _about("The character between a text file's cells.")] = None,
    sheet: Annotated[str | None, _about("A workbook's sheet.")] = None,
    season: Annotated[int | None, _about("Steps in a season; 1 for none.")] = None,
    test: Annotated[str | None, _about("The test span: 20%, N steps, or a date.")] = None,
    predict: Annotated[str | None, _about("value or direction.")] = None,
) -> None:
    """Backtest, refit the best forecaster on all the data, forecast, and save it."""
    from prequent_cli.hosting import hosting
    from prequent_cli.quick import quick_study
    from prequent_cli.run_file import own_run_file
    from prequent_cli.running import conclude, investigate

    reader = _given(encoding=encoding, separator=separator, sheet=sheet)
    data = _given(
        time=time,
        target=target,
        series=series,
        past=past,
        known=known,
        static=static,
        calendar=calendar,
        start=start,
        end=end,
        frequency=frequency,
        resample=resample,
        duplicates=duplicates,
        timezone=timezone,
        date_order=date_order,
        decimal=decimal,
        reader={"name": "excel" if sheet else "csv", **reader} if reader else None,
    )
    keys = _given(horizon=horizon, predict=predict, season=season, backtest=test and {"test": test})
    file, several = files[0], len(files) > 1
    is_run_file = not several and Path(file).suffix.lower() in (".yaml", ".yml")
    if is_run_file and (data or keys):
        raise InputError(f"{file} is a run file: set {next(iter(data | keys))!r} in it instead.")
    if not is_run_file and (target is None or horizon is None):
        raise InputError(f"To forecast from {file}, add --target COLUMN and --horizon STEPS.")
    with hosting(workers, dask) as host:
        if is_run_file:
            study, written = Study(Run.from_yaml(file), **host), {}
        else:
            study = quick_study({"path": files if several else file, **data}, keys, host)
            written = own_run_file(study.run, out)
        findings = investigate(study, out, host, live=True)
    conclude(findings, out, written)


def backtest(
    file: RunFile, out: Out = DEFAULT_OUT, workers: Workers = None, dask: Dask = None
) -> None:
    """Score the forecasters against the baselines, with no forecast."""
    from prequent_cli.hosting import hosting
    from prequent_cli.running import conclude, investigate

    with hosting(workers, dask) as host:
        findings = investigate(Study(Run.from_yaml(file), **host), out, host, live=False)
    conclude(findings, out)


def fit(
    file: RunFile,
    forecaster: Annotated[str | None, Option(metavar="NAME", help="Which, if several.")] = None,
    out: Annotated[Path, Option(metavar="MODEL", help="The file to save.")] = Path(
        "model.prequent"
    ),
    workers: Workers = None,
    dask: Dask = None,
) -> None:
    """Fit one forecaster on all the data, and save it."""
    from prequent_cli.hosting import hosting
    from prequent_cli.outputs import check_file, data_files

    spec = Run.from_yaml(file)
    check_file(out, file, *data_files(spec))
    with hosting(workers, dask) as host:
        fitted = prequent.fit(spec, forecaster=forecaster, **host)
    fitted.save(out)
    print(f"Saved {fitted.name} to {out}")


def forecast(
    model: Annotated[Path, Argument(metavar="MODEL", help="A saved forecaster, or its folder.")],
    data: Annotated[list[Path], Option(metavar="FILE", help="The data up to now. Repeatable.")],
    out: Annotated[Path | None, Option(metavar="CSV", help="Default: standard output.")] = None,
) -> None:
    """Forecast from new data with a saved forecaster, with no refit."""
    from prequent_cli.hosting import hosting
    from prequent_cli.outputs import check_file, write_file
    from prequent_cli.sheets import as_csv
    from prequent_cli.summary import show_forecast

    model = model / "model.prequent" if model.is_dir() else model
    if out:
        check_file(out, model, *data)
    with hosting() as host:
        table = prequent.load(model, host["registry"]).forecast(data if len(data) > 1 else data[0])
    if out:
        write_file(out, as_csv(table))
        show_forecast(table)
    else:
        as_csv(table)(typer.get_binary_stream("stdout"))


def audit(
    file: RunFile, out: Out = DEFAULT_OUT, workers: Workers = None, dask: Dask = None
) -> None:
    """Look for look-ahead by changing the future. Exits 1 if any is found."""
    import prequent_verify
    from prequent_cli.hosting import hosting
    from prequent_cli.outputs import check_file, data_files, write_file
    from prequent_cli.sheets import as_csv
    from prequent_cli.summary import say

    spec = Run.from_yaml(file)
    check_file(out / "audit.csv", *data_files(spec))
    with hosting(workers, dask) as host:
        found = prequent_verify.audit(spec, **host)
    write_file(out / "audit.csv", as_csv(found.checks))
    for name, checks in found.checks.groupby("forecaster", sort=False):
        say(str(name))
        for _, check, passed, detail in checks.itertuples(index=False):
            say(f"  {check}: {'yes' if passed else 'NO'}. {detail}")
    if found.leaking:
        say(f"Look-ahead found in {prequent.listing(found.leaking)}.")
        raise typer.Exit(1)
    say("No look-ahead found.")


def init(
    recipe: Annotated[str, Argument(help="A recipe: see `prequent plugins`.")],
    out: Annotated[Path | None, Option(metavar="RUN.yaml", help="Default: RECIPE.yaml.")] = None,
) -> None:
    """Write a study's recipe as a commented run file."""
    from prequent_cli.outputs import as_text, write_file

    text = Registry().build(Recipe, recipe).text()
    out = out or Path(f"{recipe}.yaml")
    if out.is_file() and out.read_bytes() != text.encode():
        raise InputError(f"{out} exists already. Move it, or choose another --out.")
    write_file(out, as_text(text))
    print(f"Wrote {out}. Its first lines say which data it needs. Then: prequent run {out}")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
