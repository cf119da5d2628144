"""Tomorrow's hourly electricity prices."""

from typing import ClassVar

from prequent import Recipe, hookimpl
from prequent_recipes.bundled import Bundled


class DayAhead(Bundled):
    """Ridge and kernel ridge on sliding spans forecast tomorrow's 24 electricity prices."""

    citation: ClassVar[str] = "Lago, Marcjasz, De Schutter and Weron (2021), Applied Energy 293"


@hookimpl
def prequent_recipes() -> dict[str, type[Recipe]]:
    return {"day_ahead": DayAhead}
