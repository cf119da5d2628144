"""Checks on a transform's own output, where a fault may be too slight to show in a forecast."""

from dataclasses import replace

import numpy as np

from prequent import State, Table, Transform
from prequent_verify.conformance.bench import SERIES, TEST, Bench
from prequent_verify.conformance.check import require, require_close


def no_lookahead(bench: Bench) -> str:
    transform, state, table = _fitted(bench)
    whole = transform.apply(state, table).values
    for end in sorted({*range(1, 40), *range(bench.length - TEST, bench.length)}):
        part = transform.apply(state, replace(table, values=table.values[:end])).values
        require_close(part, whole[:end], f"The first {end} rows depend on later ones")
    return "Each row depends on itself and earlier rows alone."


def inversion(bench: Bench) -> str:
    transform, state, table = _fitted(bench)
    target = transform.apply(state, table).values[:, 0]
    kept = ~np.isnan(target) & ~np.isnan(table.values[:, 0])
    require(kept.any(), "It blanked every value of the target.")
    require_close(
        transform.invert(state, table.series, target[kept]),
        table.values[kept, 0],
        "`invert` does not give the target back. A cleaner blanks values and changes no other",
    )
    return "`invert` undoes `apply` on the target."


def unseen_series(bench: Bench) -> str:
    transform, state, table = _fitted(bench)
    values = transform.apply(state, replace(table, series="unseen")).values
    require(len(values) == len(table.values), "It changed the length of a new series.")
    transform.invert(state, "unseen", values[-1:, 0].copy())
    return "It takes a series that it was not fitted on."


def _fitted(bench: Bench) -> tuple[Transform, State, Table]:
    """The transform, its state from the training spans, and one whole series."""
    transform: Transform = bench.subject.build().prepare(bench.result.task)
    columns, tables = ("y", *bench.past), []
    for name in SERIES:
        values = bench.frame.loc[bench.frame["series"] == name, list(columns)].to_numpy()
        values.flags.writeable = False
        tables.append(Table(name, columns, values))
    state = transform.fit([replace(table, values=table.values[:-TEST]) for table in tables])
    return transform, state, tables[0]
