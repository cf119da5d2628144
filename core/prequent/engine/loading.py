"""Calling a run's loader."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from prequent.contracts.loader import Dataset, Loader, Request
from prequent.contracts.plugin import Plugins
from prequent.discovery.part import Part
from prequent.engine.totals import with_totals
from prequent.errors import PluginError, under
from prequent.panel import Panel
from prequent.spec.data import Data


@contextmanager
def loading(data: Data, registry: Plugins) -> Iterator[Loader]:
    built: Part[Loader] = Part.build(registry, Loader, data.loader, "data", "loader")
    with Part(built.name, built.plugin).blamed():
        yield built.plugin


@dataclass(frozen=True)
class _Checked:
    """A partition, blamed on its loader for what it raises or returns."""

    load: Callable[[], Panel]
    loader: Part[Loader]
    horizon: int

    def __call__(self) -> Panel:
        with self.loader.blamed():
            panel = self.load()
        sizes = {len(each) for each in (panel.times, panel.values, panel.known, panel.calendar)}
        if sizes != {panel.ends[-1] + self.horizon} or len(set(panel.names)) != len(panel.static):
            raise PluginError(
                f"{self.loader} did not give each series once, with a row for each of its steps "
                "and for the horizon."
            )
        return panel


def load_dataset(request: Request) -> Dataset:
    with loading(request.data, request.registry) as loader:
        dataset = loader.load(request)
    named = Part(request.data.loader.name, loader)
    loads = [_Checked(each, named, request.horizon) for each in dataset.partitions]
    dataset = replace(dataset, partitions=loads)
    if loads[1:] and not request.data.totals:
        return dataset
    panel, notes = dataset.panel, list[str]()
    if request.data.totals:
        with under("data", "totals"):
            panel, notes = with_totals(panel, request.data)
    return Dataset([partial(Panel.joined, [panel])], dataset.layout, (*dataset.notes, *notes))
