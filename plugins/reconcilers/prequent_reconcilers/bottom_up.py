"""Totals as the sums of their parts' forecasts."""

from collections.abc import Callable

from prequent import Floats, Hierarchy, Reconciler, State, hookimpl


class BottomUp(Reconciler):
    """Keeps the parts' forecasts, and adds them up."""

    def reviser(self, state: State, hierarchy: Hierarchy) -> Callable[[Floats], Floats]:
        return lambda forecasts: forecasts[: hierarchy.parts]


@hookimpl
def prequent_reconcilers() -> dict[str, type[Reconciler]]:
    return {"bottom_up": BottomUp}
