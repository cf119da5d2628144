"""A first run, on real data that is already installed."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from prequent import Host, Run, Study
from prequent_cli.commands import DEFAULT_OUT, Out

_DATA = "demo-co2.csv"


def demo(out: Out = DEFAULT_OUT) -> None:
    """Forecast the weekly CO2 record of Mauna Loa, which statsmodels ships."""
    from statsmodels.datasets import co2

    from prequent_cli.hosting import hosting
    from prequent_cli.outputs import as_text
    from prequent_cli.run_file import RUN_FILE, own_run_file
    from prequent_cli.running import carry_out
    from prequent_cli.sheets import as_csv
    from prequent_cli.swapping import Write

    frame = co2.load_pandas().data.rename_axis("date").reset_index()
    forecasters: dict[str, Any] = {
        "ridge": {"model": "ridge"},
        "stl-ridge": {"decomposer": "stl", "model": "ridge"},
    }
    if all(find_spec(name) for name in ("jax", "flax", "optax")):
        lstm = {"name": "lstm", "hidden": 32, "epochs": 20}
        forecasters["stl-lstm"] = {"decomposer": "stl", "model": lstm}

    def run(folder: Path) -> Run:
        return Run(
            data={"path": str(folder / _DATA), "time": "date", "target": "co2"},
            horizon=8,
            forecasters=forecasters,
            metrics=["mae", "rmse", "coverage"],
            levels=[80, 95],
        )

    def extra(_: Run, folder: Path) -> dict[str, Write]:
        return {_DATA: as_csv(frame), RUN_FILE: as_text(own_run_file(run(folder), folder))}

    def begin(host: Host) -> Study:
        study = Study(run(out), frame, **host)
        study.note("The data: weekly CO2 at Mauna Loa in ppm, 1958-2001, by Keeling and Whorf.")
        return study

    carry_out(begin, hosting(), out, live=True, extra=extra)
