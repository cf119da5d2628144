"""The compiled kernel of empirical mode decomposition."""

import numpy as np

from prequent import Floats, Ints
from prequent_kernels import kernel, routine

_MIRRORED = 2
"""Extrema of each kind that are reflected about each end of the window."""


@kernel
def sift(windows: Floats, sifts: int, result: Floats) -> None:
    """Write the modes of `(n, length)`, then the residue, into the zeros of `(n, keep, k)`."""
    length, keep, modes = windows.shape[1], result.shape[1], result.shape[2] - 1
    rest, mode = np.empty(length), np.empty(length)
    turns = np.empty(length, np.int64)
    work = np.empty((6, length + 2 * _MIRRORED + 2))
    for row in range(len(windows)):
        # Working on the change from the last value keeps the precision under a high level.
        level = windows[row, -1]
        for step in range(length):
            rest[step] = windows[row, step] - level
        for index in range(modes):
            for step in range(length):
                mode[step] = rest[step]
            if not _sift_mode(mode, sifts, turns, work):
                break
            for step in range(length):
                rest[step] -= mode[step]
            for step in range(keep):
                result[row, step, index] = mode[length - keep + step]
        for step in range(keep):
            result[row, step, modes] = rest[length - keep + step] + level


@routine
def _sift_mode(mode: Floats, sifts: int, turns: Ints, work: Floats) -> bool:
    """Take the mean envelope off `mode`, `sifts` times. False if it holds no oscillation."""
    for done in range(sifts):
        count = _find_turns(mode, turns)
        if count < 2:
            return done > 0
        sign = 1.0 if mode[turns[0]] > mode[turns[1]] else -1.0
        # Maxima and minima alternate, so every other turn belongs to one envelope.
        first = _place_knots(mode, turns[0:count:2], sign, work[0], work[1])
        second = _place_knots(mode, turns[1:count:2], -sign, work[2], work[3])
        _take_half(work[0, :first], work[1], work[4], work[5], mode)
        _take_half(work[2, :second], work[3], work[4], work[5], mode)
    return True


@routine
def _find_turns(values: Floats, turns: Ints) -> int:
    """List the extrema in order and count them. A flat one counts once, at its middle."""
    count, moved, rising = 0, 0, False
    for step in range(1, len(values)):
        if values[step] != values[step - 1]:
            # Always writing, and then advancing or not, avoids a branch that noise makes costly.
            rises = values[step] > values[step - 1]
            turns[np.uint64(count)] = (moved + step - 1) >> 1
            count += (rises != rising) & (moved > 0)
            moved, rising = step, rises
    return count


@routine
def _place_knots(values: Floats, extrema: Ints, sign: float, times: Floats, heights: Floats) -> int:
    """One envelope's knots, and their count. `sign` is 1 for maxima and -1 for minima."""
    last, mirrored, count = len(values) - 1, min(_MIRRORED, len(extrema)), 0
    for index in range(mirrored - 1, -1, -1):
        times[count], heights[count] = -extrema[index], values[extrema[index]]
        count += 1
    # An end that lies beyond its nearest extremum would otherwise stick out of the envelope.
    times[count], heights[count] = 0, values[0]
    count += int(sign * (values[0] - values[extrema[0]]) > 0)
    for step in extrema:
        times[count], heights[count] = step, values[step]
        count += 1
    times[count], heights[count] = last, values[last]
    count += int(sign * (values[last] - values[extrema[-1]]) > 0)
    for index in range(1, mirrored + 1):
        times[count], heights[count] = 2 * last - extrema[-index], values[extrema[-index]]
        count += 1
    return count


@routine
def _take_half(times: Floats, heights: Floats, bend: Floats, ratio: Floats, mode: Floats) -> None:
    """Take half of the natural cubic spline through the knots off `mode`."""
    # A tridiagonal solve for `bend`, a sixth of the second derivative at each knot.
    last = len(times) - 1
    bend[0] = bend[last] = ratio[0] = 0.0
    left = times[1] - times[0]
    before = (heights[1] - heights[0]) / left
    for knot in range(1, last):
        right = times[knot + 1] - times[knot]
        after = (heights[knot + 1] - heights[knot]) / right
        scale = 1 / (2 * (left + right) - left * ratio[knot - 1])
        ratio[knot] = right * scale
        bend[knot] = (after - before - left * bend[knot - 1]) * scale
        left, before = right, after
    for knot in range(last - 1, -1, -1):
        bend[knot] -= ratio[knot] * bend[knot + 1]
        start, height = times[knot], heights[knot]
        gap = times[knot + 1] - start
        linear = (heights[knot + 1] - height) / gap - gap * (2 * bend[knot] + bend[knot + 1])
        square, cube = 3 * bend[knot], (bend[knot + 1] - bend[knot]) / gap
        for step in range(max(0, int(start)), min(len(mode), int(times[knot + 1]))):
            since = step - start
            spline = height + since * (linear + since * (square + since * cube))
            mode[np.uint64(step)] -= 0.5 * spline  # unsigned, to skip the test for a wrap-around
