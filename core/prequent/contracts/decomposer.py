"""The decomposer contract."""

from abc import abstractmethod
from typing import ClassVar

from prequent.arrays import Floats
from prequent.contracts.plugin import Plugin


class Decomposer(Plugin):
    """Splits trailing windows of the target into components."""

    kind: ClassVar[str] = "decomposer"

    span: int | None = None
    """Steps of history decomposed at each origin."""

    @property
    @abstractmethod
    def components(self) -> tuple[str, ...]:
        """The names of the `k` components, the same for every window."""

    @abstractmethod
    def decompose(self, windows: Floats, keep: int) -> Floats:
        """`(n, length)` windows to the components of their last `keep` steps, `(n, keep, k)`.

        The components sum to the input, and no row may depend on another. `length` is `span`, or
        the model's window where that is longer or `span` is None; under `lookahead` it is the
        length of the whole series. The core calls this from several threads at once.
        """
