"""Keeping input values that lie far outside those of training from `auto`'s members.

A linear member extrapolates from such a value at every step, and one on logs does so exponentially.
"""

from dataclasses import replace

import numpy as np

from prequent import Floats, Histories, Panel, ranges

_REACH = 3
"""How far beyond its training range a column is followed, in widths of that range."""
_ABSURD = 20
"""A value further out than this is taken for a mistake."""


def extremes_of(histories: Histories) -> Floats:
    """`(histories + 1, 2, columns)`: the least and greatest input of each, and last of all."""
    lengths = histories.lengths
    inputs = _inputs(histories.panel)[ranges(histories.origins + 1 - lengths, lengths)]
    firsts = np.cumsum(lengths) - lengths
    own = [each.reduceat(inputs, firsts) for each in (np.fmin, np.fmax)]
    return np.concatenate([np.stack(own, 1), [[np.fmin.reduce(own[0]), np.fmax.reduce(own[1])]]])


def tamed(histories: Histories, extremes: Floats, noted: bool) -> Histories:
    """With far values drawn in, and absurd ones made gaps. `extremes` has a row for each series."""
    panel, low, high = histories.panel, extremes[:, 0], extremes[:, 1]
    # Nothing was learned from a column that never moved, so no value of it does harm.
    width = np.where(high > low, high - low, np.nan)
    sizes, inputs = panel.lengths + panel.horizon, _inputs(panel)
    middle, width = (each.repeat(sizes, axis=0) for each in ((low + high) / 2, width))
    distance = np.abs(inputs - middle) - width / 2
    far, absurd = distance > _REACH * width, distance > _ABSURD * width
    if not far.any():
        return histories
    for column in np.flatnonzero(far.any(axis=0)) if noted else ():
        row = int(np.nanargmax(distance[:, column]))
        name = (*panel.columns[1:], *panel.known_columns)[column]
        treated = "as a gap" if absurd[row, column] else "as less extreme"
        histories.note(
            f"{name!r} is {inputs[row, column]:g} at {panel.times[row]}, far outside its values "
            f"in training. auto treats it {treated}."
        )
    inputs[far] = middle[far] + np.sign(inputs - middle)[far] * (_REACH + 0.5) * width[far]
    inputs[absurd] = np.nan
    past, known = np.split(inputs, [len(panel.columns) - 1], axis=1)
    panel = replace(panel, values=np.hstack([panel.values[:, :1], past]), known=known.copy())
    return replace(
        Histories.at(panel, histories.origins, histories.context), extend=histories.extend
    )


def _inputs(panel: Panel) -> Floats:
    return np.hstack([panel.values[:, 1:], panel.known])
