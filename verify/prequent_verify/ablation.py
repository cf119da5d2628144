"""What each key that a grid varies contributes to the score."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from prequent import Result, stacked

_COLUMNS = ["grid", "key", "setting", "value", "spread", "change", "better", "pairs", "lookahead"]


def effects(result: Result) -> pd.DataFrame:
    """`grid, key, setting, value, spread, change, better, pairs, lookahead`. Empty without `vary`.

    `value` is the ranking metric's mean over the cells that have the setting, and `spread` its
    standard deviation over seeds. `change` is against the key's first setting, which this one is
    `better` than in so many `pairs` of cells that differ in nothing else. Cells that look ahead are
    never averaged with honest ones.
    """
    tables = {
        target: pd.DataFrame(_rows(own), columns=_COLUMNS)
        for target, own in result.by_target.items()
    }
    return stacked(result.run.data, tables)


def _rows(result: Result) -> Iterator[tuple[object, ...]]:
    # By grid, key and look-ahead; then by setting; then by the other settings: a cell's name.
    groups: dict[tuple[str, str, bool], dict[str, dict[str, str]]] = {}
    for name, cell in result.run.cells.items():
        for key, setting in cell.labels.items() if name in result.outcomes else ():
            apart = key != "lookahead" and bool(cell.forecaster.lookahead)
            others = repr({**cell.labels, key: ""})
            groups.setdefault((cell.grid, key, apart), {}).setdefault(setting, {})[others] = name
    sign = -1 if result.metric.better == "higher" else 1
    order = [group[:2] for group in groups]
    for grid, key, apart in sorted(groups, key=lambda group: (order.index(group[:2]), group[2])):
        settings = groups[grid, key, apart]
        # A cell that failed takes its counterparts out too, so that like is set against like.
        shared = sorted(set.intersection(*map(set, settings.values())))
        first = None
        for setting, cells in settings.items() if shared and len(settings) > 1 else ():
            names = [cells[each] for each in shared]
            scores = np.array([[one.score(n) for n in names] for one in result.by_seed.values()])
            means, by_seed = scores.mean(axis=0), scores.mean(axis=1)
            first = means if first is None else first
            spread = by_seed.std(ddof=1) if {*names} & {*result.repeated} else np.nan
            change = (means.mean() - first.mean()) / (abs(first.mean()) or np.nan)
            better, marked = (sign * means < sign * first).sum(), names[0] in result.lookahead
            yield grid, key, setting, means.mean(), spread, change, better, len(names), marked
