"""Prequent beside its peers: python benchmarks/compare.py [JOB ...]

Each side runs in a process of its own, one after another. Leave the machine idle.
"""

import importlib
import json
import os
import platform
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from measures import DATA

# A job is a module and a prefix; its sides are the functions PREFIX_SIDE. The first side is
# Prequent's, and each other has the least ratio of its time to ours that we aim for.
JOBS = {
    "stl": ("decomposition", {"prequent": None, "statsmodels": 2000}),
    "robust": ("decomposition", {"prequent": None, "statsmodels": 415}),
    "emd": ("decomposition", {"prequent": None, "pyemd": 300, "emd": 50}),
    "eemd": ("decomposition", {"prequent": None, "pyemd": 200}),
    "ceemdan": ("decomposition", {"prequent": None, "pyemd": 200}),
    "vmd": ("decomposition", {"prequent": None, "vmdpy": 20}),
    "direct": (
        "trees",
        {"prequent": None, "xgboost": 1 / 1.1, "darts": None, "skforecast": 5, "mlforecast": 100},
    ),
    "pooled": ("trees", {"prequent": None, "mlforecast": 2, "mlforecast_64_bins": None}),
    "modes": ("trees", {"prequent": None, "darts": 10}),
    "tuning": ("tuning", {"prequent": None, "xgboost": 1 / 1.2}),
    "demo": ("startup", {"prequent": None, "statsmodels": 1 / 5}),
    "import": ("startup", {"prequent": None, "pandas": 1 / 1.5}),
    "shops": ("oneline", {"prequent": None, "statsmodels": 1 / 40}),
    # 12 seconds, on a machine where that import takes 2.2.
    "sensor": ("oneline", {"prequent": None, "statsmodels": 2.2 / 12}),
    "warm": ("networks", {"prequent": None, "darts": 2}),
    "lstm": ("networks", {"prequent": None, "torch": 1.3, "darts": None}),
    "gru": ("networks", {"prequent": None, "darts": 1}),
    "tcn": ("networks", {"prequent": None, "darts": 1}),
    "dlinear": ("networks", {"prequent": None, "darts": 1}),
    "study": ("networks", {"prequent": None, "torch": 1.2, "darts": 1.8}),
    "panel": ("reading", {"prequent": None, "pandas": 1 / 2}),
    "meter": ("reading", {"prequent": None, "pandas": 1 / 2}),
    "mint": ("hierarchy", {"prequent": None, "hierarchicalforecast": 2}),
    "bottom_up": ("hierarchy", {"prequent": None, "hierarchicalforecast": None}),
    "crps": ("hierarchy", {"mint": None, "bottom_up": None, "none": None}),
    "stock": ("hierarchy", {"small": None, "large": None}),
    "beyond": (
        "partitions",
        dict.fromkeys(["memory", "tenth", "all", "tenth_on_dask", "all_on_dask"]),
    ),
    "theta": ("partitions", {"prequent": None, "statsforecast": 5}),
    "boosted": ("partitions", {"prequent": None, "mlforecast": 1}),
    "client": ("partitions", {"fewer": None, "more": None}),
    "resumed": ("partitions", dict.fromkeys(["unbroken", "killed", "worker_lost"])),
    "scale": ("scale", {"base": None, "series": None, "rows": None}),
}


def run_side(job, side, folder):
    """The side's measure and its peak memory in MB. `folder` is the sides' working directory."""
    # Prequent's command line does the same: it fills the cores with fits, not with BLAS threads.
    ours = side == "prequent" or "prequent" not in JOBS[job][1]
    blas = {"OPENBLAS_NUM_THREADS": "1"} if ours else {}
    process = subprocess.Popen(
        [sys.executable, "-W", "ignore", Path(__file__).absolute(), "--side", job, side],
        cwd=folder,
        env={**os.environ, **blas, "PREQUENT_DATA": str(DATA)},
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The side {side} of the job {job} failed.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return json.loads((folder / "measure.json").read_text()), megabytes


def compare(job, folder):
    print(f"\n{job}")
    first = None
    for side, aim in JOBS[job][1].items():
        measure, megabytes = run_side(job, side, folder)
        first = first or measure["seconds"]
        ratio = measure["seconds"] / first
        verdict = "" if aim is None else f"{'meets' if ratio >= aim else 'MISSES'} {aim:.4g}"
        print(
            f"  {side:<21}{measure['seconds']:>10.4g} s {ratio:>9,.2f}x  {verdict:<14}"
            f"{megabytes:>6,.0f} MB  {measure['detail']}",
            flush=True,
        )


def main(arguments):
    if arguments[:1] == ["--side"]:
        _, job, side = arguments
        measure = getattr(importlib.import_module(JOBS[job][0]), f"{job}_{side}")()
        Path("measure.json").write_text(json.dumps(asdict(measure)))
        return
    if not set(arguments) <= {*JOBS, "sweep"}:
        sys.exit(f"{__doc__}\nThe jobs: {', '.join(JOBS)}, sweep")
    if not DATA.is_dir():
        sys.exit(f"{DATA} does not exist. Set PREQUENT_DATA to the folder of data sets.")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    print("Columns: time, its ratio to the first side's, the aim, peak memory, accuracy.")
    with tempfile.TemporaryDirectory() as folder:
        for job in arguments or [*JOBS, "sweep"]:
            if job == "sweep":
                print("\nsweep", flush=True)
                subprocess.run([sys.executable, Path(__file__).with_name("sweep.py")], check=True)
            else:
                compare(job, Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
