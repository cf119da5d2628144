"""What partitions found, each for itself, made into what holds for the table."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from prequent import Data, InputError, Layout
from prequent_loaders.clock.closed import Spans
from prequent_loaders.clock.steps import named_clock
from prequent_loaders.folder.survey import Found
from prequent_loaders.panel.inputs import Categories, refuse_many
from prequent_loaders.records.error_codes import Extent, Strays
from prequent_loaders.records.whole import Whole

_STATED = {
    "time": ("the time column", "time"),
    "dated": ("whether times are dates", "time_format"),
    "timezone": ("the time zone", "timezone"),
    "gaps": ("what a step with no row is", "gaps"),
}
"""Fields that must be alike, with what they say and the key that settles them."""
_SHOWN = {
    "date_order": ("the order of day and month", "date_order"),
    "decimal": ("the decimal mark", "decimal"),
    "period": ("what the stamps name", "time_format"),
}
"""The same, but they are None where the cells left it open."""


def agreed(parts: list[Found], data: Data) -> Layout:
    lead = min(parts, key=lambda part: part.first)
    fields: dict[str, Any] = {}
    for name, (what, key) in (_STATED | _SHOWN).items():
        shown = [part for part in parts if name in _STATED or getattr(part.layout, name)]
        _refuse_differing(shown, name, what, key)
        fields[name] = getattr(shown[0].layout, name) if shown else None
    _refuse_differing(parts, "frequency", "the clock", "frequency", _clock)
    layouts = [part.layout for part in parts]
    for name in ("step", "lines", "spacing"):
        votes: Counter[Any] = Counter()
        for part in parts:
            votes[getattr(part.layout, name)] += part.steps
        fields[name] = votes.most_common(1)[0][0]
    readings = _readings(layouts)
    fields |= {
        "rest_days": tuple(d for d in range(7) if all(d in each.rest_days for each in layouts)),
        "first_day": min(each.first_day for each in layouts),
        "closed": _closed([each.closed for each in layouts]),
        "categories": _categories(layouts, data),
        "readings": readings,
        "strays": _strays(layouts, readings),
    }
    return lead.layout.model_copy(update=fields)


def spanned(wholes: list[Whole]) -> Whole:
    starts, ends = (
        {*cropped} - {None} for cropped in zip(*(w.cropped for w in wholes), strict=True)
    )
    return Whole(
        rows=(min(w.rows[0] for w in wholes), max(w.rows[1] for w in wholes)),
        readings=(min(w.readings[0] for w in wholes), max(w.readings[1] for w in wholes)),
        end=max(w.end for w in wholes),
        cropped=(next(iter(starts), None), next(iter(ends), None)),
        traded=tuple(sorted({time for w in wholes for time in w.traded})),
    )


def _clock(layout: Layout) -> Hashable:
    """Without its weekday or month: each series keeps its own, and the first names the clock."""
    if layout.frequency == "rows":
        return layout.frequency
    clock = named_clock(layout.frequency, layout.dated)
    return replace(clock, phase=0, ends=clock.ends and clock.business)


def _refuse_differing(
    parts: list[Found],
    name: str,
    what: str,
    key: str,
    kind: Callable[[Layout], Hashable] | None = None,
) -> None:
    kinds = {kind(p.layout) if kind else getattr(p.layout, name): p for p in reversed(parts)}
    if len(kinds) > 1:
        one, other = (
            f"{getattr(part.layout, name)} for {part.first!r}" for part in [*kinds.values()][:2]
        )
        problem = f"The series differ in {what}: it is {one} and those stored with it, but {other}."
        remedy = (" Set ", ("data", key), ", or forecast them apart.")
        raise InputError([problem, *remedy], ("data", key))


def _closed(spans: list[Spans]) -> Spans:
    """The times that are closed in all."""
    edges = np.unique([edge for own in spans for span in own for edge in span]).astype(np.int64)
    shut = np.ones(len(edges), bool)
    for own in set(spans):
        shut &= np.searchsorted(np.ravel(own), edges, "right") % 2 == 1
    kept = edges[np.diff(shut, prepend=False)].tolist()
    return tuple(zip(kept[::2], kept[1::2], strict=True))


def _categories(layouts: list[Layout], data: Data) -> Categories:
    categories = {}
    for name in (*data.known, *data.static):
        if found := [each.categories[name] for each in layouts if name in each.categories]:
            categories[name] = tuple(sorted({text for texts in found for text in texts}))
            refuse_many(name, categories[name], data)
    return categories


def _readings(layouts: list[Layout]) -> dict[str, Extent]:
    readings = {}
    for name in dict.fromkeys(name for each in layouts for name in each.readings):
        lows, highs, grains = np.transpose(
            [e.readings[name] for e in layouts if name in e.readings]
        )
        grain = np.median(grains[grains > 0]) if grains.any() else 0
        readings[name] = (float(lows.min()), float(highs.max()), float(grain))
    return readings


def _strays(layouts: list[Layout], readings: dict[str, Extent]) -> dict[str, Strays]:
    """A number that stood alone in each of several partitions repeats, as codes do."""
    strays = {}
    for name in dict.fromkeys(name for each in layouts for name in each.strays):
        own = [each.strays.get(name, ()) for each in layouts]
        strays[name] = tuple(cell for cells in own for cell in cells)
        counts = Counter(value for cells in own for value in {value for _, value in cells})
        for value, count in counts.items():
            if (
                count > 1
                and name in readings
                and not readings[name][0] <= value <= readings[name][1]
            ):
                key = ("data", "missing")
                problem = f"{value:.7g} under {name!r} looks like a code for a missing reading. "
                remedy = ("Add it to ", key, "; or if it is a reading, set that to [].")
                raise InputError([problem, *remedy], key)
    return strays
