"""Timing one model, decomposer, reader or command through each door, on one input.

Each function gives `{door: (our seconds, the yardstick's or None)}`, in CPU time.
"""

import resource
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import prequent
import sweep_peers as peers
from sweep_inputs import FORMATS, HORIZON, SHAPES, SPAN, WINDOW, series_of, table

_NETWORK = {"epochs": 1, "patience": None, "batch": peers.BATCH, "hidden": peers.HIDDEN}
_SIFTING = {"span": SPAN, "modes": peers.MODES, "trials": peers.TRIALS, "lags": WINDOW}
# A plugin is given those of its kind's options that it has. They keep the sweep short.
_OPTIONS = {
    "model": _NETWORK | {"n_estimators": peers.TREES, "networks": 1, "members": ["theta", "ridge"]},
    "decomposer": _SIFTING | {"levels": peers.MODES},
}
_OWN_OPTIONS = {"sklearn": {"max_iter": peers.TREES}, "svm": {"max_rows": peers.SVM_ROWS}}
_SPARSE = ("croston", "tsb", "imapa")
_READ = "import sys, pandas; pandas.read_csv(sys.argv[1], parse_dates=['ds'])"

# By command: its arguments, in a folder that holds the data, a run file and that run's results.
COMMANDS = {
    "run": "run.yaml --out again",
    "backtest": "run.yaml --out tested",
    "fit": "run.yaml",
    "forecast": "out --data data.csv --out next.csv",
    "monitor": "out --data data.csv",
    "audit": "run.yaml --out audited",
    "table": "out",
    "demo": "--out shown",
    "init": "oxygen",
    "plugins": "",
    "schema": "",
    "new-plugin": "model mine",
    "check": "model ridge",
}
WITHOUT_DATA = ("demo", "init", "plugins", "schema", "new-plugin", "check")


def timed(work):
    """What `work` returns, and the least time of up to five calls: the longer, the fewer."""
    times = []
    while len(times) < 5 and sum(times) < (0.1 if times[1:] else 0.35):
        started = time.process_time()
        answer = work()
        times.append(time.process_time() - started)
    return answer, min(times)


def model(name, shape, rows, cold):
    plugin = prequent.Registry().load("model", name)
    spec = {"model": _spec("model", name)}
    spec |= {"window": WINDOW} if issubclass(plugin, prequent.WindowModel) else {}
    frame = table(shape, rows, name in _SPARSE)
    module, peer = peers.MODELS.get(name, (None, None))
    theirs = peer and _peer_times(peer, shape, rows, name in _SPARSE)
    return _forecasting(spec, frame, shape, cold, module, theirs)


def decomposer(name, shape, rows, cold):
    """Under ridge. The peer is timed on two windows, and charged for all and for a bare ridge."""
    spec = {"model": "ridge", "window": WINDOW, "decomposer": _spec("decomposer", name)}
    frame, season = table(shape, rows), SHAPES[shape][1]
    spec["decomposer"] |= {"periods": [season]} if name == "mstl" else {}
    module, peer = peers.DECOMPOSERS.get(name, (None, None))
    series, theirs = series_of(frame), None
    if peer:
        peer(series[0, :SPAN], season)
        each = timed(lambda: [peer(series[0, at : at + SPAN], season) for at in (0, 50)])[1] / 2
        whole, alone = _peer_times(peers.MODELS["ridge"][1], shape, rows, False)
        windows = len(series) * (series.shape[1] - SPAN - HORIZON + 2)
        theirs = whole + each * windows, alone + each * len(series)
    return _forecasting(spec, frame, shape, cold, module, theirs)


def reader(name, shape, rows, cold):
    """From the file to its series on their clock, or on to a naive forecast."""
    suffix, write, read = FORMATS[name]
    with tempfile.TemporaryDirectory() as folder:
        write(table(shape, rows), path := Path(folder, f"data{suffix}"))
        time_column = "time" if name == "tsf" else "ds"
        run = _run({"model": "naive"}, shape, path=str(path), reader=name, time=time_column)
        study, seconds = timed(lambda: prequent.Study(run))
        study.fit().save(saved := Path(folder, "model.prequent"))
        loaded, theirs = prequent.load(saved), timed(lambda: read(path))[1]
        doors = {
            "api": (seconds, theirs),
            "loaded": (timed(lambda: loaded.forecast(path))[1], theirs),
        }
        if cold:
            ours = _command(folder, "forecast", saved, "--data", path)
            doors["cli"] = ours, _importing("pandas") + theirs
        return doors


def command(name, shape, rows, cold):
    """On ridge with an interval, beside a script that only reads the file with pandas."""
    folder, reading = _workplace(shape, rows)
    ours = _command(folder.name, name, *COMMANDS[name].split())
    return {"cli": (ours, _importing("pandas") if name in WITHOUT_DATA else reading)}


def _spec(kind, name):
    fields = prequent.Registry().load(kind, name).model_fields
    shared = {key: value for key, value in _OPTIONS[kind].items() if key in fields}
    return {"name": name, **shared, **_OWN_OPTIONS.get(name, {})}


def _run(forecaster, shape, keys=(), **data):
    data = {"time": "ds", "target": "y", "series": "unique_id"} | data
    keys = {"season": SHAPES[shape][1], "forecasters": {"f": forecaster}, **dict(keys)}
    return prequent.Run(data=data, horizon=HORIZON, **keys)


def _forecasting(spec, frame, shape, cold, module, theirs):
    """`theirs` is the peer's time to fit and forecast, and to forecast alone."""
    run, (whole, alone) = _run(spec, shape), theirs or (None, None)

    def fit_and_forecast():
        fitted = prequent.fit(run, frame, workers=1)
        if fitted.forecast()["fallback"].all():
            raise RuntimeError(f"{spec} forecast nothing: naive stood in.")
        return fitted

    fitted, seconds = timed(fit_and_forecast)
    with tempfile.TemporaryDirectory() as folder:
        fitted.save(saved := Path(folder, "model.prequent"))
        loaded = prequent.load(saved)
        loaded.forecast(frame)
        doors = {
            "api": (seconds, whole),
            "loaded": (timed(lambda: loaded.forecast(frame))[1], alone),
        }
        if cold:
            _, write, read = FORMATS["csv"]
            write(frame, path := Path(folder, "data.csv"))
            Path(folder, "run.yaml").write_text(_run(spec, shape, path=path.name).to_yaml())
            ours = _command(folder, "fit", "run.yaml", "--out", "new.prequent", "--workers", "1")
            doors["cli"] = ours, whole and _importing(module) + timed(lambda: read(path))[1] + whole
    return doors


def _peer_times(peer, shape, rows, sparse):
    """A slow peer is timed on fewer rows, and the line through its last two times is drawn on.

    One that takes seconds on the smallest input is charged no more than that.
    """
    points = []
    for size in [each for each in (200, 600, 2000, 20_000) if each < rows] + [rows]:
        points.append((size, *_peer_point(peer, shape, size, sparse)))
        if points[-1][1] > (0.3 if points[1:] else 3):
            break
    (before, *earlier), (last, *latest) = (points * 2)[-2:]
    further = (rows - last) / max(last - before, 1)
    return [now + max(now - was, 0) * further for was, now in zip(earlier, latest, strict=True)]


@cache
def _peer_point(peer, shape, rows, sparse):
    _warm(peer, sparse)
    forecast, fitting = timed(partial(peer, table(shape, rows, sparse), SHAPES[shape][1]))
    alone = timed(forecast)[1]
    return fitting + alone, alone


@cache
def _warm(peer, sparse):
    peer(table("panel", 200, sparse), SHAPES["panel"][1])()


@cache
def _workplace(shape, rows):
    """The results are of all but each series' last steps, so that `monitor` has newer data."""
    folder, frame = tempfile.TemporaryDirectory(), table(shape, rows)
    frame.to_csv(path := Path(folder.name, "data.csv"), index=False)
    end = str(frame["ds"].iloc[-10 * HORIZON])
    run = _run({"model": "ridge"}, shape, {"levels": [80]}, path=path.name, end=end)
    path.with_name("run.yaml").write_text(run.to_yaml())
    _command(folder.name, "run", "run.yaml", "--out", "out")
    return folder, _process(folder.name, sys.executable, "-c", _READ, path)


@cache
def _importing(module):
    return _process(None, sys.executable, "-c", f"import pandas, {module}")


def _command(folder, *arguments):
    return _process(folder, Path(sys.executable).with_name("prequent"), *arguments)


def _process(folder, *command):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    # `monitor` exits with 1 when a check fails, which is no failure to run.
    if done.returncode and not ("monitor" in command and done.returncode == 1 and done.stdout):
        raise RuntimeError(f"{' '.join(map(str, command))} failed: {done.stderr[-1000:]}")
    return spent() - before
