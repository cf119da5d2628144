"""Whether a share closes up tomorrow."""

from collections.abc import Sequence
from typing import ClassVar

from prequent import Published, Recipe, hookimpl
from prequent_recipes.bundled import Bundled

_ACCURACY = {"poly": 0.9143, "linear": 0.9619, "rbf": 0.9048, "tuned-rbf": 0.9810}


class Direction(Bundled):
    """Support vector machines forecast whether a share closes up tomorrow."""

    citation: ClassVar[str] = (
        "Hu, Tang, Xie and Jiang (2022), Frontiers in Business, Economics and Management 5(2)"
    )
    published: ClassVar[Sequence[Published]] = tuple(
        Published(f"svm-{kernel}", "accuracy", value) for kernel, value in _ACCURACY.items()
    )
    caveat: ClassVar[str] = (
        "These are the study's figures for Baosteel's large sample; the confusion matrix that it "
        "prints comes to 0.762. It does not list its nine inputs. That they include the prices of "
        "the day being forecast is our inference."
    )


@hookimpl
def prequent_recipes() -> dict[str, type[Recipe]]:
    return {"direction": Direction}
