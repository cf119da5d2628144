"""Finding the cycles of a series. Readings may hold NaN in gaps."""

from collections.abc import Sequence

import numpy as np

from prequent import Floats, InputError, Task


def interpolated(readings: Floats) -> Floats:
    """Gaps bridged by straight lines, and held level at either end."""
    real = np.flatnonzero(~np.isnan(readings))
    return np.asarray(np.interp(np.arange(len(readings)), real, readings[real]))


def autocorrelation(values: Floats) -> Floats:
    """At each lag from 0, of values without gaps. All zero for a constant."""
    spectrum = np.fft.rfft(values - values.mean(), 2 * len(values))
    sums = np.fft.irfft(np.abs(spectrum) ** 2)[: len(values)]
    return sums / sums[0] if np.ptp(values) else np.zeros(len(values))


def longer_cycle(series: Sequence[Floats], period: int) -> int | None:
    """The shortest multiple of `period` at which changes clearly repeat, over all series.

    Changes are taken over one period, which removes it and the trend. Where there is no period,
    longer steps are tried too, since noise hides a slow cycle in the change of a single step.
    """
    recent = [interpolated(readings)[-max(4000, 60 * period) :] for readings in series]
    reach = int(np.median([len(values) for values in recent])) // 3
    recent = [values for values in recent if len(values) >= 3 * reach]
    for step in [period] if period > 1 else [1, 4, 16]:
        if reach < 4 * step:
            break
        changes = [values[step:] - values[:-step] for values in recent]
        lags = np.mean([autocorrelation(each)[: reach + 1 : period] for each in changes], axis=0)
        # Overlapping changes share their noise, and what follows until a trough is persistence.
        apart = step // period + 1
        lags[: apart + int(np.argmax(np.append(lags[apart:], 0) <= 0))] = 0
        chance = 4 * np.sqrt(step / sum(map(len, changes)))
        if lags.max() > max(0.1 if period > 1 else 0.25, chance):
            first = int(np.argmax(lags >= 0.7 * lags.max()))
            return period * (first + int(np.argmax(lags[first : first + (first + 1) // 2])))
    return None


def chosen_period(period: int | None, task: Task, needed_by: str | None = None) -> int:
    """A model's `period` option, or else the run's season, or else 1.

    `needed_by` names an option that cannot do without a season.
    """
    chosen = period or task.season or 1
    if needed_by and chosen == 1:
        raise InputError(
            "This needs a season, and the data has none. Set `period`, or `season` in the run.",
            key=(needed_by,),
        )
    if (period or needed_by) and chosen > 1 and task.length < 2 * chosen:
        raise InputError(
            f"Two seasons of {chosen} steps are needed, but training has {task.length} steps. "
            "Shorten the period or the test span.",
            key=("period",),
        )
    return chosen
