"""The fields of a fitted forecaster, in a file."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from prequent.contracts.interval import Interval
from prequent.contracts.loader import Layout
from prequent.contracts.reconciler import Reconciler
from prequent.discovery.part import Part
from prequent.discovery.registry import Registry
from prequent.engine.coherence import Coherence
from prequent.engine.coupling import Coupling
from prequent.engine.profile import tabled
from prequent.saving import archive
from prequent.saving.states import Codec
from prequent.spec.data import Data
from prequent.spec.section import PluginSpec


def write(place: archive.Place, fitted: Mapping[str, Any], profile: pd.DataFrame | None) -> None:
    registry, interval, coherence = fitted["_registry"], fitted["_interval"], fitted["_coherence"]
    codec = Codec(registry)
    content = {
        "versions": registry.versions(),
        "name": fitted["name"],
        "data": fitted["data"].model_dump(mode="json", exclude_defaults=True),
        "layout": fitted["_layout"].model_dump(mode="json"),
        "ends": fitted["_ends"],
        "shown": fitted["_shown"],
        "profile": None
        if profile is None
        else {"labels": profile.index.tolist(), "facts": codec.encode(profile.to_numpy())},
        "interval": interval
        and {
            "spec": interval.spec.model_dump(mode="json"),
            "state": codec.encode(interval.dumped(fitted["_calibration"])),
        },
        "reconciler": coherence
        and {
            "spec": coherence.reconciler.spec.model_dump(mode="json"),
            "state": codec.encode(coherence.reconciler.dumped(coherence.state)),
            "coupling": codec.encode(vars(coherence.coupling)),
        },
        "forecaster": codec.encode(fitted["_member"]),
    }
    archive.write(place, "forecaster", content, codec)


def read(place: archive.Place, registry: Registry) -> dict[str, Any]:
    with archive.reading(place, "forecaster", registry) as (content, codec):
        interval: Part[Interval] | None = None
        if saved := content["interval"]:
            interval = Part.build(registry, Interval, PluginSpec.model_validate(saved["spec"]))
        coherence = None
        if given := content["reconciler"]:
            spec = PluginSpec.model_validate(given["spec"])
            part: Part[Reconciler] = Part.build(registry, Reconciler, spec)
            state = part.restored(codec.decode(given["state"]))
            coherence = Coherence(part, state, Coupling(**codec.decode(given["coupling"])))
        if profile := content["profile"]:
            labels = [(str(series), str(column)) for series, column in profile["labels"]]
            facts = tabled(labels, codec.decode(profile["facts"]))
        return {
            "name": str(content["name"]),
            "data": Data.model_validate(content["data"]),
            "_layout": Layout.model_validate(content["layout"]),
            "_member": codec.decode({"member": content["forecaster"]["member"]}),
            "_interval": interval,
            "_calibration": interval and interval.restored(codec.decode(saved["state"])),
            "_coherence": coherence,
            "_ends": {str(name): float(end) for name, end in content["ends"].items()},
            "_shown": {str(name): int(facts) for name, facts in content["shown"].items()},
            "_registry": registry,
            "_profile": facts if profile else None,
        }
