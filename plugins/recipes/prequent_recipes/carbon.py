"""The closing price of carbon allowances."""

from collections.abc import Sequence
from typing import ClassVar

from prequent import Published, Recipe, hookimpl
from prequent_recipes.bundled import Bundled

_METRICS = ("rmse", "mae", "mape")
_TABLE = {"xgboost": (48.42, 5.15, 2.0), "bayes-xgboost": (1.27, 0.55, 2.0)}


class Carbon(Bundled):
    """XGBoost tuned by TPE forecasts a carbon market's close from its other daily figures."""

    citation: ClassVar[str] = (
        "Zhu, Liu and Hu (2023), Frontiers in Business, Economics and Management 7(1)"
    )
    published: ClassVar[Sequence[Published]] = tuple(
        Published(model, metric, value)
        for model, values in _TABLE.items()
        for metric, value in zip(_METRICS, values, strict=True)
    )
    caveat: ClassVar[str] = (
        "The study's table of eight markets is not public, so the sizes of the errors cannot be "
        "compared. Its MAPE is a fraction, shown here in percent. That its inputs are those of the "
        "day being forecast is our inference."
    )


@hookimpl
def prequent_recipes() -> dict[str, type[Recipe]]:
    return {"carbon": Carbon}
