"""Whether a column has repeated one value for far longer than it did in training."""

import math

import numpy as np

from prequent_verify.monitoring.finding import Finding
from prequent_verify.monitoring.sensors import Facts, Sensor, changed, outlasts

_FEWEST_REPEATS = 5


def stuck(sensor: Sensor, now: float, risk: float) -> Finding | None:
    """A run fails until as many readings have followed as it lasted. `now` ends the readings."""
    usual, values = sensor.usual, sensor.values[sensor.instants <= now]
    firsts = np.flatnonzero(np.append(True, changed(values)))
    lengths = np.diff(firsts, append=len(values))
    # A known column of two values is a schedule, such as of holidays, and no sensor.
    if sensor.known and not usual["inner"]:
        return None
    for run in np.flatnonzero(lengths > _FEWEST_REPEATS)[::-1]:
        first, length = int(firsts[run]), int(lengths[run])
        longest, spells = _precedent(usual, values[first])
        if outlasts(length - 1, longest, spells, risk):
            over = len(values) - first >= 2 * length
            return Finding(
                over,
                f"{sensor.name!r} stayed at {values[first]:.6g} for {length:,} readings, from "
                f"{sensor.times[first]} to {sensor.times[first + length - 1]}"
                + (
                    ", and has moved since."
                    if over
                    else f"; {sensor.then}, {longest:,.0f} at most."
                ),
            )
    return None


def _precedent(usual: Facts, value: float) -> tuple[float, float]:
    """The longest of the earlier runs that one of this value is like, and how many there were."""
    if not math.isclose(value, usual["rest"], rel_tol=1e-12):
        return usual["longest_hold"], usual["holds"]
    # Some value repeats longest even in a column that never rests.
    ordinary = usual["longest_rest"] <= 2 * usual["longest_hold"]
    return usual["longest_rest"], usual["rests"] + ordinary * usual["holds"]
