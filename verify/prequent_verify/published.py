"""A study's published figures beside a run of its recipe."""

import pandas as pd

from prequent import Result, stacked


def beside_published(result: Result) -> pd.DataFrame | None:
    """`model, metric, step, published, lookahead, honest, baseline`; None without a recipe.

    A figure that the run did not produce is NaN.
    """
    found = {target: _beside(own) for target, own in result.by_target.items()}
    tables = {target: table for target, table in found.items() if table is not None}
    return stacked(result.run.data, tables) if tables else None


def _beside(result: Result) -> pd.DataFrame | None:
    if result.recipe is None or not result.recipe.published:
        return None
    values = result.scores.set_index(["forecaster", "metric", "step"])["value"].to_dict()
    baseline = result.baseline
    rows = []
    for figure in result.recipe.published:
        step = "all" if figure.step is None else figure.step
        # A forecaster counts as what it does, whatever it is called.
        named = [figure.model, f"{figure.model}-lookahead"]
        peeking = next((name for name in named if name in result.lookahead), None)
        honest = next((name for name in named if name in result.ranking), None)
        ours = [values.get((name, figure.metric, step)) for name in (peeking, honest, baseline)]
        rows.append((figure.model, figure.metric, step, figure.value, *ours))
    figures = ["published", "lookahead", "honest", "baseline"]
    table = pd.DataFrame(rows, columns=["model", "metric", "step", *figures])
    return table.astype(dict.fromkeys(figures, float))
