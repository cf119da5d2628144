"""The next close of the CSI 300 index."""

from collections.abc import Sequence
from typing import ClassVar

from prequent import Published, Recipe, hookimpl
from prequent_recipes.bundled import Bundled

_METRICS = ("rmse", "mae", "r2", "mape")
_TABLE = {
    "arima": (4615.230, 2436.5628, 0.425, 33.85),
    "lstm": (53.0540, 41.0113, 0.921, 0.96),
    "xgboost": (52.690, 40.4740, 0.963, 0.96),
    "emd-lstm": (1.3234, 1.3188, 0.975, 0.30),
    "emd-xgboost": (1.1562, 1.3251, 0.982, 0.18),
}


class Csi300(Bundled):
    """EMD-XGBoost forecasts the next close of the CSI 300 index, beside ARIMA and LSTM."""

    citation: ClassVar[str] = (
        "Wang, Guo, Zhang and Ma (2023), Frontiers in Computing and Intelligent Systems 3(1)"
    )
    published: ClassVar[Sequence[Published]] = tuple(
        Published(model, metric, value)
        for model, values in _TABLE.items()
        for metric, value in zip(_METRICS, values, strict=True)
    )
    caveat: ClassVar[str] = (
        "The study's MAPE is a fraction, shown here in percent. Its EMD-XGBoost row has an MAE "
        "above its RMSE, which no forecast can have. That it decomposed the whole series at once "
        "is our inference."
    )


@hookimpl
def prequent_recipes() -> dict[str, type[Recipe]]:
    return {"csi300": Csi300}
