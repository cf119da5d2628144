"""From a run's `data` section to a panel."""

import numpy as np
import pandas as pd

from prequent import Dataset, Loader, Request, hookimpl
from prequent_loaders.clock.grids import calendar_grid
from prequent_loaders.clock.resampling import Steps, holds_periods
from prequent_loaders.clock.steps import named_clock
from prequent_loaders.columns.sources import Source, named_columns, open_sources
from prequent_loaders.folder.files import names_folder
from prequent_loaders.folder.partitions import load_folder, read_folder
from prequent_loaders.loading import Loading
from prequent_loaders.records.bounds import moment


class Table(Loader):
    """Reads files or a frame as people save them, and finds the time column and the clock."""

    def load(self, request: Request) -> Dataset:
        if _is_folder(request):
            return load_folder(request, _loading(request))
        notes: list[str] = []
        panel, layout = _loading(request).load(_sources(request), notes)
        return Dataset([lambda: panel], layout, tuple(notes))

    def read(self, request: Request) -> pd.DataFrame:
        sources = [read_folder(request)] if _is_folder(request) else _sources(request)
        records = _loading(request).records(sources, [])
        frame = records.to_frame()
        if request.data.resample:
            steps, series = Steps(records, request.data, request.layout), records.series
            name = frame.attrs["step"] = records.free_name("step")
            frame[name] = records.index(
                steps.grid.stamps(steps.slots(records.times, series), series)
            )
        return frame

    def instant(self, written: str, request: Request) -> float:
        data, layout = request.data, request.layout
        assert layout
        time = moment(written, layout.dated, layout.timezone, ())
        if data.resample and holds_periods(clock := named_clock(layout.frequency, layout.dated)):
            grid, series = calendar_grid(clock, layout.first_day, layout.timezone, 1), np.array([0])
            return float(grid.stamps(grid.slots(np.array([int(time)]), series), series)[0])
        return time + (layout.dated and data.stamps == "end" and ":" not in written)


def _is_folder(request: Request) -> bool:
    return request.frame is None and names_folder(request.data)


def _sources(request: Request) -> list[Source]:
    columns = named_columns(request.data, request.layout)
    return open_sources(request.data, request.registry, request.frame, columns)


def _loading(request: Request) -> Loading:
    needs_target = request.layout is None or request.horizon > 0
    return Loading(request.data, request.horizon, request.layout, needs_target)


@hookimpl
def prequent_loaders() -> dict[str, type[Loader]]:
    return {"table": Table}
