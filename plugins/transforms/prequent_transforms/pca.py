"""Principal components of the `past` columns."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field
from sklearn.decomposition import PCA

from prequent import Floats, InputError, Several, State, Table, Task, Transform, hookimpl
from prequent_transforms.columns import OnColumns


class Pca(OnColumns):
    """Replaces `past` columns with their principal components, `pc1`, `pc2` and so on.

    The columns are standardised first. A row's gap takes the column's last reading.
    """

    columns: Several[str] | None = None
    """The `past` columns to replace. Left out: all of them."""
    correlated: float | None = Field(default=None, ge=0, le=1)
    """Replace only those whose correlation with the target, in training, is at least this size."""
    dimension: Literal["mle"] | Annotated[int, Field(ge=1)] = "mle"
    """How many components to keep. `mle` chooses by maximum likelihood."""

    def prepare(self, task: Task) -> Self:
        if not task.past or task.target in (self.columns or ()):
            raise InputError("It works on `past` columns, never on the target. Name some.")
        return super().prepare(task)

    def fit(self, tables: Sequence[Table]) -> State:
        values = np.concatenate([table.values for table in tables])
        chosen = [
            column
            for column in self.chosen(tables[0])
            if column and _correlation(values[:, column], values[:, 0]) >= (self.correlated or 0)
        ]
        rows = values[:, chosen]
        rows = rows[~np.isnan(rows).any(axis=1)]
        if len(rows) <= len(chosen) or not np.ptp(rows, axis=0).any():
            return None
        center, spread = rows.mean(axis=0), rows.std(axis=0)
        spread[spread == 0] = 1
        standard = (rows - center) / spread
        rank = max(int(np.linalg.matrix_rank(standard)), 1)
        # Minka's rule needs two columns, and none that the others determine.
        likeliest = "mle" if 1 < rank == len(chosen) else rank
        dimension = likeliest if self.dimension == "mle" else min(self.dimension, rank)
        axes = PCA(dimension, svd_solver="full").fit(standard).components_
        return {"chosen": chosen, "center": center, "axes": (axes / spread).T}

    def apply(self, state: State, table: Table) -> Table:
        if state is None:
            return table
        centered = table.values[:, state["chosen"]] - state["center"]
        real = ~np.isnan(centered)
        last = np.maximum.accumulate(real * np.arange(len(real))[:, None], axis=0)
        components = np.nan_to_num(np.take_along_axis(centered, last, axis=0)) @ state["axes"]
        components[~real.any(axis=1)] = np.nan
        kept = [column for column in range(len(table.columns)) if column not in state["chosen"]]
        names = [f"pc{place + 1}" for place in range(components.shape[1])]
        return Table(
            table.series,
            (*(table.columns[column] for column in kept), *names),
            np.column_stack([table.values[:, kept], components]),
        )


def _correlation(column: Floats, target: Floats) -> float:
    """The size of Pearson's correlation; 0 where it is undefined."""
    pairs = np.array([column, target])[:, ~np.isnan(column + target)]
    varies = pairs.size and np.ptp(pairs, axis=1).all()
    return abs(float(np.corrcoef(pairs)[0, 1])) if varies else 0.0


@hookimpl
def prequent_transforms() -> dict[str, type[Transform]]:
    return {"pca": Pca}
