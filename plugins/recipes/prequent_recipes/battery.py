"""A battery's state of charge, from its current and voltage."""

from collections.abc import Sequence
from typing import ClassVar

from prequent import Published, Recipe, hookimpl
from prequent_recipes.bundled import Bundled


class Battery(Bundled):
    """LSTM-Attention-R estimates a lithium cell's state of charge from current and voltage."""

    citation: ClassVar[str] = (
        "Li and Dumlao (2023), SOC Prediction for Lithium Battery via LSTM-Attention-R Algorithm, "
        "Frontiers in Computing and Intelligent Systems 4(3)"
    )
    published: ClassVar[Sequence[Published]] = (
        Published("lstm", "mae", 0.052),
        Published("attention", "mae", 0.058),
        Published("lstm-attention-r", "mae", 0.0098),
        Published("lstm-attention-r", "mse", 0.001372),
        Published("window-1", "mse", 0.09081),
    )
    caveat: ClassVar[str] = (
        "The study gives neither its inputs nor its split. Its comparison of networks is a test "
        "error in percent with no metric named, which is read here as MAE. Its MSEs are those of "
        "the best epoch on the test data; ours are those of the last epoch."
    )


@hookimpl
def prequent_recipes() -> dict[str, type[Recipe]]:
    return {"battery": Battery}
