"""Whether a column has left its usual range, other than as a trend or a slow cycle would."""

import math

import numpy as np

from prequent import Floats
from prequent_verify.monitoring.finding import Finding
from prequent_verify.monitoring.sensors import Sensor, changed

_LATEST = 12
"""The fewest readings that show where a column is now; a season, where that is more."""
_ABSURD = 10
"""In widths of the usual range: so far out, one of the latest readings is enough."""
_IN_A_ROW = 3
"""One width out, it takes so many."""
_RESCALED = 30
_MOVES = 4
_USUAL_RISK = 0.003
"""That of one column among three. Among thousands, some will have drifted further."""


def in_range(sensor: Sensor, now: float, season: int, timed: bool, risk: float) -> Finding | None:
    """`now` ends the readings. Without `timed`, how they follow on from the training is unknown."""
    usual, count = sensor.usual, int(sensor.instants.searchsorted(now, "right"))
    values, instants, size = sensor.values[:count], sensor.instants[:count], max(season, _LATEST)
    low, high = usual["low"], usual["high"]
    elapsed = max(instants[-1] - usual["end"], 0) if timed else usual["end"] + instants[-1]
    spread = usual["spread"]
    drifted = float(_drifted(sensor, elapsed)) * max(math.log(risk, _USUAL_RISK), 1)
    training = f"{sensor.then} it lay between {low:.4g} and {high:.4g}"

    outside = np.maximum(low - values[-_LATEST:], values[-_LATEST:] - high)
    widths = (outside - spread - drifted) / (high - low)
    if widths.max() > _ABSURD or (count >= _IN_A_ROW and widths[-_IN_A_ROW:].min() > 1):
        row = count - len(outside) + int(outside.argmax())
        return Finding(
            False, f"{sensor.name!r} is {values[row]:.6g} at {sensor.times[row]}; {training}."
        )
    # Nights and days without a sale would hide what the other readings do.
    active = values[values != usual["rest"]][-size:]
    level = float(np.median(active)) if 2 * len(active) >= _LATEST else low
    found = f"{sensor.name!r} is now about {level:.4g}"
    # A drift sets out from where the training ended, which may be far from the edge.
    beyond = max(low - level, level - high) - spread
    if beyond > drifted or (beyond > 0 and abs(level - usual["last"]) > 2 * spread + drifted):
        return Finding(False, f"{found}; {training}.")
    if not low <= level <= high:
        jumps = _jumps(sensor, values, instants, timed) * np.sign(level - low)
        half = jumps.max() / 2
        if jumps[np.abs(jumps) > half].sum() > half > 0:
            time = sensor.times[int(jumps.argmax())]
            return Finding(False, f"{found}, after a jump at {time}; {training}.")
    if failed := _off_level(sensor, values[-size:], drifted):
        return failed
    moves = np.abs(np.diff(values))[changed(values)][-3 * size :]
    if len(moves) >= _LATEST:
        move = np.exp(np.log(moves).mean())
        if not 1 / _RESCALED < move / usual["move"] < _RESCALED:
            return Finding(
                False,
                f"{sensor.name!r} now moves by about {move:.2g} a step, against "
                f"{usual['move']:.2g} {sensor.then}.",
            )
    if low <= level <= high:
        return None
    return Finding(True, f"{found}, as far as it may have drifted; {training}.")


def _off_level(sensor: Sensor, latest: Floats, drifted: float) -> Finding | None:
    """One spike in training widens its range, but not that of its medians."""
    usual, level = sensor.usual, float(np.median(latest))
    floor, ceiling = usual["floor"], usual["ceiling"]
    reach = ceiling - floor + _MOVES * usual["move"] + drifted
    if len(latest) < _LATEST or max(floor - level, level - ceiling) <= reach:
        return None
    return Finding(
        False,
        f"{sensor.name!r} is now about {level:.4g}; {sensor.then} it lay between {floor:.4g} and "
        f"{ceiling:.4g}, spikes aside.",
    )


def _drifted(sensor: Sensor, elapsed: Floats | float) -> Floats:
    """How far its level may go in so long, given how far it went in training.

    A random walk spreads with the root of time, and a cycle leaves its peak with the square.
    """
    spans = np.asarray(elapsed) / (sensor.usual["end"] - sensor.usual["start"])
    return np.asarray(sensor.usual["drift"] * (5 * np.sqrt(spans) + 6 * spans**2))


def _jumps(sensor: Sensor, values: Floats, instants: Floats, timed: bool) -> Floats:
    """The change to each reading since training, where it is far beyond any then; else 0.

    It is taken over two readings, since resampling may split a jump in two.
    """
    usual = sensor.usual
    rows = (np.arange(len(values)) - 2).clip(0)
    before, then = values[rows], instants[rows]
    new = instants > usual["end"] if timed else np.ones(len(values), bool)
    if timed:
        first = new & (~new[rows] | (np.arange(len(values)) < 2))
        before[first], then[first] = usual["last"], usual["end"]
    pace = (usual["end"] - usual["start"]) / (usual["count"] - 1)
    unseen = (instants - then - 2 * pace).clip(0)
    allowed = max(2 * usual["jump"], 3 * usual["spread"]) + _drifted(sensor, unseen)
    allowed += np.minimum(usual["jump"] * unseen / pace, usual["high"] - usual["low"])
    return np.where(new & (np.abs(values - before) > allowed), values - before, 0)
