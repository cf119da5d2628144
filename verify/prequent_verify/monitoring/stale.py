"""Whether data has stopped arriving."""

import datetime as dt
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from prequent import Fitted, InputError, Panel, duration
from prequent_verify.monitoring.finding import Finding, merged, unchecked
from prequent_verify.monitoring.sensors import Sensor, outlasts

_STEPS_BEHIND = 3
"""A series that was so far behind the others in training, and has had no reading since, is over."""


def age_limit(max_age: str | dt.timedelta, fitted: Fitted) -> dt.timedelta:
    if not (fitted.layout.time and fitted.layout.dated):
        raise InputError("The data has no dates to tell its age by. Leave out the maximum age.")
    limit = max_age
    with suppress(ValueError, OverflowError):
        limit = dt.timedelta(microseconds=duration(str(max_age)))
    if not isinstance(limit, dt.timedelta) or limit <= dt.timedelta(0):
        raise InputError(f"{max_age!r} is no age. Give one such as 36h, in min, h, d, w or y.")
    return limit


class Arrivals:
    """The times of a table's newest readings, and of the training's."""

    def __init__(
        self, fitted: Fitted, panel: Panel, series: Mapping[str, Sequence[Sensor]], risk: float
    ) -> None:
        self._fitted, self._risk, self._series = fitted, risk, series
        self._shared = not (panel.independent or fitted.layout.time is None)
        self._ticks = np.unique(panel.instants)
        apart = np.delete(np.diff(panel.instants), panel.starts[1:] - 1)
        self._pace = float(np.median(apart)) if len(apart) else np.inf
        self._trained = max(fitted.ends.values())
        self._newest = self._latest([each for sensors in series.values() for each in sensors])

    def absent(self) -> dict[str, Finding]:
        """For the series that were trained on and that the table lacks."""
        return {
            name: self._over(name) or Finding(False, "It was trained on, but the table lacks it.")
            for name in (self._fitted.ends if self._shared else ())
            if name not in self._series
            and not (self._fitted.data.totals and "*" in name.split("/"))
        }

    def of(self, name: str, limit: dt.timedelta | None) -> Finding:
        fitted, own = self._fitted, self._latest(self._series[name])
        if own is None:
            return Finding(False, "It has no readings.")
        ended, time = fitted.ends.get(name, -np.inf), own.times[-1]
        newest = self._newest if self._shared and self._newest else own
        trained = self._trained if self._shared else ended
        if newest.instants[-1] <= trained:
            if fitted.layout.time is None:
                return unchecked("the table has no times, and no more rows than in training")
            return Finding(False, f"Nothing is newer than the training: the data ends at {time}.")
        if own.instants[-1] <= ended and (over := self._over(name)):
            return over
        # At horizon 0 the target is what is estimated, and may come late or never.
        watched = self._series[name][not fitted.task.horizon :]
        findings = [Finding(True, f"The newest reading is of {time}.")]
        findings += filter(None, (self._late(each, newest, trained) for each in watched))
        if limit and (age := pd.Timestamp.now(time.tz) - time) > limit:
            hours = f"{age / dt.timedelta(hours=1):,.1f} hours"
            findings.append(Finding(False, f"The newest reading, of {time}, is {hours} old."))
        return merged(findings)

    def span(self, name: str) -> tuple[float, float]:
        """The instants of a series' newest reading, and of the last step forecast from there."""
        own = self._latest(self._series[name])
        now, steps = own.instants[-1] if own else -np.inf, self._fitted.task.horizon
        ticks = self._ticks[self._ticks.searchsorted(now) :]
        return now, ticks[: steps + 1][-1]

    def _latest(self, sensors: Sequence[Sensor]) -> Sensor | None:
        """`known` columns run on into the future."""
        ahead = bool(self._fitted.task.horizon)
        read = (each for each in sensors if len(each.values) and not (ahead and each.known))
        return max(read, key=lambda each: each.instants[-1], default=None)

    def _over(self, name: str) -> Finding | None:
        behind = self._trained - self._fitted.ends[name]
        stopped = self._shared and behind >= _STEPS_BEHIND * self._pace
        return unchecked("it had stopped before the training ended") if stopped else None

    def _late(self, sensor: Sensor, newest: Sensor, trained: float) -> Finding | None:
        usual, now = sensor.usual, newest.instants[-1]
        last = sensor.instants[-1] if len(sensor.values) else usual.get("end", now)
        # Closed hours are no steps, and series that are stamped apart have several ticks a step.
        ticks = np.diff(self._ticks.searchsorted([last, now], "right"))[0]
        behind = min(int(ticks), round((now - last) / self._pace))
        lag = (trained - usual.get("end", trained)) / self._pace
        longest = 1 + max(sensor.gap, usual.get("gap", 0), lag)
        if not outlasts(
            behind, longest, max(len(sensor.values), usual.get("count", 0)), self._risk
        ):
            return None
        if not len(sensor.values):
            return Finding(False, f"{sensor.name!r} has no readings.")
        return Finding(
            False,
            f"{sensor.name!r} stops at {sensor.times[-1]}, {behind:,} steps before the newest "
            f"reading of {newest.times[-1]}.",
        )
