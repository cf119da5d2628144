"""Whether a column has repeated one value for far longer than it did in training."""

import math

import numpy as np

from prequent_verify.monitoring.finding import Finding
from prequent_verify.monitoring.sensors import Sensor, changed, outlasts

_FEWEST_REPEATS = 5


def stuck(sensor: Sensor, now: float, risk: float) -> Finding | None:
    """A run fails until as many readings have followed as it lasted. `now` ends the readings."""
    usual, values = sensor.usual, sensor.values[sensor.instants <= now]
    firsts = np.flatnonzero(np.append(True, changed(values)))
    lengths = np.diff(firsts, append=len(values))
    # A known column of two values is a schedule, such as of holidays, and no sensor.
    runs = [] if sensor.known and not usual["inner"] else np.flatnonzero(lengths > _FEWEST_REPEATS)
    for run in runs[::-1]:
        first, length = int(firsts[run]), int(lengths[run])
        resting = math.isclose(values[first], usual["rest"], rel_tol=1e-12)
        longest = usual["longest_rest" if resting else "longest_hold"]
        if outlasts(length - 1, longest, usual["rests" if resting else "holds"], risk):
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
