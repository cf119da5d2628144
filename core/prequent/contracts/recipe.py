"""The recipe contract."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from prequent.contracts.plugin import Plugin


@dataclass(frozen=True)
class Published:
    """One figure of a study's table, in the units of `scores.csv`.

    It is shown beside the scores of the forecasters `model` and `model-lookahead`.
    """

    model: str
    metric: str
    value: float
    step: int | None = None
    """None for the overall value."""


class Recipe(Plugin):
    """A study as a commented run file, with the figures that it published."""

    kind: ClassVar[str] = "recipe"

    citation: ClassVar[str] = ""
    published: ClassVar[Sequence[Published]] = ()
    caveat: ClassVar[str] = ""
    """What to bear in mind when setting a run's scores beside the published ones."""

    @abstractmethod
    def text(self) -> str:
        """The run file, in YAML. Its `recipe` key holds this plugin's name."""
