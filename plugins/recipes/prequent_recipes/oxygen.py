"""Dissolved oxygen in a river, two hours ahead."""

from collections.abc import Sequence
from typing import ClassVar

from prequent import Published, Recipe, hookimpl
from prequent_recipes.bundled import Bundled

_BY_STEP = {
    "mae": (0.07, 0.1024, 0.1211, 0.1319),
    "mse": (0.0134, 0.0288, 0.0399, 0.0467),
    "mse_decay": (None, 1.1496, 0.3878, 0.1688),
}


class Oxygen(Bundled):
    """STL-MIMO-LSTM forecasts dissolved oxygen four half-hours ahead, beside four rivals."""

    citation: ClassVar[str] = (
        "Chen, Cao and Yao (2024), Frontiers in Computing and Intelligent Systems 9(1)"
    )
    published: ClassVar[Sequence[Published]] = tuple(
        Published("stl-mimo-lstm", metric, value, step)
        for metric, values in _BY_STEP.items()
        for step, value in enumerate(values, start=1)
        if value is not None
    )
    caveat: ClassVar[str] = (
        "The study's canal record is not public, so the sizes of the errors cannot be compared, "
        "only their pattern. That it decomposed the whole series at once is our inference."
    )


@hookimpl
def prequent_recipes() -> dict[str, type[Recipe]]:
    return {"oxygen": Oxygen}
