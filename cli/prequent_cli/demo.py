"""A first run, on real data that is already installed."""

from importlib.util import find_spec
from typing import Any

from prequent import Run, Study
from prequent_cli.commands import DEFAULT_OUT, Out


def demo(out: Out = DEFAULT_OUT) -> None:
    """Forecast the weekly CO2 record of Mauna Loa, which statsmodels ships."""
    from statsmodels.datasets import co2

    from prequent_cli.hosting import hosting
    from prequent_cli.run_file import own_run_file
    from prequent_cli.running import conclude, investigate
    from prequent_cli.sheets import as_csv

    frame = co2.load_pandas().data.rename_axis("date").reset_index()
    forecasters: dict[str, Any] = {
        "ridge": {"model": "ridge"},
        "stl-ridge": {"decomposer": "stl", "model": "ridge"},
    }
    if all(find_spec(name) for name in ("jax", "flax", "optax")):
        lstm = {"name": "lstm", "hidden": 32, "epochs": 20}
        forecasters["stl-lstm"] = {"decomposer": "stl", "model": lstm}
    run = Run(
        data={"path": str(out / "demo-co2.csv"), "time": "date", "target": "co2"},
        horizon=8,
        forecasters=forecasters,
        metrics=["mae", "rmse", "coverage"],
        levels=[80, 95],
    )
    with hosting() as host:
        study = Study(run, frame, **host)
        study.note("The data: weekly CO2 at Mauna Loa in ppm, 1958-2001, by Keeling and Whorf.")
        files = {"demo-co2.csv": as_csv(frame), **own_run_file(run, out)}
        findings = investigate(study, out, host, live=True)
    conclude(findings, out, files)
