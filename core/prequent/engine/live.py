"""Where a fitted forecaster's origins lie in newer data."""

from collections.abc import Mapping

import numpy as np

from prequent.arrays import Ints
from prequent.contracts.histories import Histories
from prequent.panel import Panel, ranges


def live_origins(panel: Panel) -> Ints:
    if panel.horizon:
        return panel.ends - 1
    first = np.minimum(panel.readings_end(), panel.ends - 1)
    return ranges(first, panel.ends - first)


def since_training(live: Histories, ends: Mapping[str, float], most: int) -> Ints:
    """Up to `most` origins before each series' first, a stride apart, and none from training."""
    if not most:
        return live.origins[:0]
    panel, stride = live.panel, live.task.stride
    series, firsts = np.unique(panel.series_of(live.origins), return_index=True)
    now, starts = live.origins[firsts], panel.starts[series]
    if panel.issue:
        now, starts = panel.issues.searchsorted([now, starts])
        stride = max(round(stride / panel.spacing), 1)
    counts = np.minimum((now - starts) // stride, most)
    rows = np.repeat(now, counts) - ranges(np.ones_like(counts), counts) * stride
    rows = panel.issues[rows] if panel.issue else rows
    # Totals and their parts, even new ones, are reconciled at the same origins.
    new = max(ends.values()) if live.task.reconciled else -np.inf
    ended = np.array([ends.get(panel.names[each], new) for each in series])
    since = panel.instants[rows] - np.repeat(ended, counts)
    return np.sort(rows[since >= 0 if panel.horizon else since > 0])
