"""What each column of each series was like, in a few numbers that a saved forecaster keeps."""

import numpy as np
import pandas as pd

from prequent.arrays import Floats, Ints
from prequent.panel import Panel, ranges

FACTS = (
    *("count", "start", "end", "last", "gap", "low", "high", "inner", "spread", "drift"),
    *("floor", "ceiling", "jump", "move", "rest", "rests", "longest_rest", "holds", "longest_hold"),
)
"""As `profiled` describes them. Saved files hold them in this order."""
_BLOCKS = 8
_DOZEN = 12
_ROWS_AT_ONCE = 2**20


def profiled(panel: Panel) -> pd.DataFrame:
    """A row of facts for each `series` and `column` of numbers that has a reading.

    - `count` readings from the instant `start` to `end`, the `last` of them, and the longest `gap`
      between two, in steps.
    - `low`, `high`, and how many are `inner`, between those. `spread` is their standard deviation,
      and `drift` the range of the means of eight equal stretches.
    - `floor` and `ceiling`: the lowest and highest median of a dozen readings in a row.
    - `jump` and `move`: the largest change from one to the next, and the geometric mean.
    - `rest` is the value that repeated longest. `rests` and `longest_rest` count its runs and the
      readings in the longest; `holds` and `longest_hold` do so for all other values.
    """
    size = max(_ROWS_AT_ONCE // int(panel.lengths.max(initial=1)), 1)
    labels: list[tuple[str, str]] = []
    facts = [np.empty((0, len(FACTS)))]
    for first in range(0, len(panel.names), size):
        some = panel.between(first, first + size)
        rows, names = ranges(some.starts, some.lengths), (*some.columns, *some.known_columns)
        for name, column in zip(names, (*some.values.T, *some.known.T), strict=True):
            if name not in some.indicators and len(real := rows[~np.isnan(column[rows])]):
                series, counts = np.unique(some.series_of(real), return_counts=True)
                labels += [(some.names[each], name) for each in series.tolist()]
                facts.append(_facts(column[real], real, some.instants[real], counts))
    return tabled(labels, np.concatenate(facts))


def tabled(labels: list[tuple[str, str]], facts: Floats) -> pd.DataFrame:
    index = pd.MultiIndex.from_tuples(labels, names=["series", "column"])
    return pd.DataFrame(facts, index, list(FACTS))


def _facts(values: Floats, rows: Ints, instants: Floats, counts: Ints) -> Floats:
    """`(series, FACTS)`, from readings end to end: `counts[s]` of each series."""
    lasts = np.cumsum(counts) - 1
    firsts, series = lasts + 1 - counts, np.repeat(np.arange(len(counts)), counts)
    low, high = np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)
    centred = values - (np.add.reduceat(values, firsts) / counts)[series]
    apart, moves = np.diff(rows, prepend=0), np.abs(np.diff(values, prepend=0))
    apart[firsts], moves[firsts] = 1, 0
    # Averaging equal readings, as resampling does, leaves differences in the last digit.
    moved = moves > 1e-12 * np.abs(values)
    logs = np.add.reduceat(np.log(np.where(moved, moves, 1)), firsts)
    changes = np.add.reduceat(moved, firsts, dtype=np.int64)
    moved[firsts] = True
    return np.column_stack(
        [
            *(counts, instants[firsts], instants[lasts], values[lasts]),
            *(np.maximum.reduceat(apart, firsts) - 1, low, high),
            np.bincount(series, (low[series] < values) & (values < high[series])),
            np.sqrt(np.add.reduceat(centred**2, firsts) / counts),
            _drift(centred, firsts, counts),
            *_levels(values, firsts, counts),
            np.maximum.reduceat(moves, firsts),
            np.exp(logs / changes.clip(1)) * (changes > 0),
            *_runs(values[moved], np.diff(np.flatnonzero(moved), append=len(values)), changes + 1),
        ]
    )


def _drift(values: Floats, firsts: Ints, counts: Ints) -> Floats:
    edges = firsts[:, None] + counts[:, None] * np.arange(_BLOCKS + 1) // _BLOCKS
    # An empty block counts as the reading at which it starts.
    sums = np.add.reduceat(values, edges[:, :-1].ravel()).reshape(-1, _BLOCKS)
    return np.asarray(np.ptp(sums / np.diff(edges).clip(1), axis=1))


def _levels(values: Floats, firsts: Ints, counts: Ints) -> tuple[Floats, Floats]:
    dozens = -(-counts // _DOZEN)
    within = _DOZEN * ranges(np.zeros_like(dozens), dozens)[:, None] + np.arange(_DOZEN)
    # The last dozen is filled up from the series' start.
    rows = np.repeat(firsts, dozens)[:, None] + within % np.repeat(counts, dozens)[:, None]
    medians, starts = np.median(values[rows], axis=1), np.cumsum(dozens) - dozens
    return np.minimum.reduceat(medians, starts), np.maximum.reduceat(medians, starts)


def _runs(values: Floats, lengths: Ints, counts: Ints) -> list[Floats | Ints]:
    """From each run of equal readings, `counts[s]` of each series: the last five `FACTS`."""
    firsts, series = np.cumsum(counts) - counts, np.repeat(np.arange(len(counts)), counts)
    longest = np.maximum.reduceat(lengths, firsts)
    rest = np.minimum.reduceat(np.where(lengths == longest[series], values, np.inf), firsts)
    resting = np.isclose(values, rest[series], rtol=1e-12, atol=0)
    rests = np.add.reduceat(resting, firsts, dtype=np.int64)
    return [rest, rests, longest, counts - rests, np.maximum.reduceat(lengths * ~resting, firsts)]
