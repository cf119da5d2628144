"""Every decomposer, with and without look-ahead."""

from prequent import Recipe, hookimpl
from prequent_recipes.bundled import Bundled


class Ablation(Bundled):
    """Every decomposer under ridge and a GRU, honest and with look-ahead."""


@hookimpl
def prequent_recipes() -> dict[str, type[Recipe]]:
    return {"ablation": Ablation}
