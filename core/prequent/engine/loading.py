"""Calling a run's loader."""

from collections.abc import Iterator
from contextlib import contextmanager

from prequent.contracts.loader import Dataset, Loader, Request
from prequent.contracts.plugin import Plugins
from prequent.discovery.part import Part
from prequent.engine.totals import with_totals
from prequent.errors import PluginError, under
from prequent.spec.data import Data


@contextmanager
def loading(data: Data, registry: Plugins) -> Iterator[Loader]:
    built: Part[Loader] = Part.build(registry, Loader, data.loader, "data", "loader")
    with Part(built.name, built.plugin).blamed():
        yield built.plugin


def load_dataset(request: Request) -> Dataset:
    with loading(request.data, request.registry) as loader:
        dataset = loader.load(request)
        panel = dataset.panel
    sizes = {len(each) for each in (panel.times, panel.values, panel.known, panel.calendar)}
    if sizes != {panel.ends[-1] + request.horizon} or len(set(panel.names)) != len(panel.static):
        raise PluginError(
            f"The loader {request.data.loader.name!r} did not give each series once, with a row "
            "for each of its steps and for the horizon."
        )
    if not request.data.totals:
        return dataset
    with under("data", "totals"):
        whole, notes = with_totals(panel, request.data)
    return Dataset([lambda: whole], dataset.layout, (*dataset.notes, *notes))
