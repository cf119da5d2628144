"""Making a forecaster's totals and parts add up, at each origin."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.histories import Histories
from prequent.contracts.interval import Rehearse, usual_rehearsal
from prequent.contracts.metric import Outcomes
from prequent.contracts.plugin import State
from prequent.contracts.reconciler import Hierarchy, Reconciler
from prequent.discovery.part import Part
from prequent.engine.coupling import Coupling
from prequent.engine.limits import Limits
from prequent.errors import InputError

_MOST_ERRORS = 10_000_000
_FEWEST_TIMES = 100


@dataclass(frozen=True)
class Coherence:
    """A reconciler with its state, and how the series' errors hang together."""

    reconciler: Part[Reconciler]
    state: State
    coupling: Coupling

    @classmethod
    def fit(
        cls, reconciler: Part[Reconciler], histories: Histories, rehearse: Rehearse
    ) -> Coherence:
        """`histories` are of all series, each to the end of its training span."""
        panel, seed = histories.panel, histories.context.seed

        @cache
        def rehearsed() -> tuple[Histories, Outcomes] | None:
            with suppress(InputError):
                return rehearse(*usual_rehearsal(histories))
            histories.note("The training span is too short to measure errors to reconcile by.")
            return None

        def errors() -> Floats:
            return (
                _by_time(*found, seed)
                if (found := rehearsed())
                else np.empty((0, len(panel.names)))
            )

        with reconciler.blamed():
            state = reconciler.plugin.fit(Hierarchy.of(panel.names, panel.totals), errors)
        fitted = cls(reconciler, state, Coupling.none(seed))
        if histories.task.needs_paths and (found := rehearsed()):
            return replace(fitted, coupling=Coupling.fit(found[0], fitted.points(*found), seed))
        return fitted

    def points(
        self, histories: Histories, outcomes: Outcomes, limits: Limits | None = None
    ) -> Outcomes:
        """With forecasts that add up. A model's own quantiles and paths move with them."""
        limits = limits or Limits.of(histories.panel, histories.origins, histories.task)
        point = np.empty(outcomes.forecast.shape)
        for rows, hierarchy, revised in self.at(histories, np.arange(len(histories))):
            parts = limits.select(rows[: hierarchy.parts])
            point[rows] = hierarchy.summed(parts.clipped(revised(outcomes.forecast[rows])))
        shift = point - outcomes.forecast
        return replace(
            outcomes,
            forecast=point,
            quantiles={p: each + shift for p, each in outcomes.quantiles.items()},
            paths=None if outcomes.paths is None else outcomes.paths + shift[:, :, None],
        )

    def at(
        self, histories: Histories, rows: Ints
    ) -> Iterator[tuple[Ints, Hierarchy, Callable[[Floats], Floats]]]:
        """For each origin: its rows, the series that have begun by then, and their reviser."""
        panel, part, hierarchy = histories.panel, self.reconciler, None
        for each in (rows[group] for group in histories.select(rows).by_time()):
            histories.context.checkpoint()
            if hierarchy is None or len(hierarchy.names) != len(each):
                hierarchy = Hierarchy.of(histories.select(each).series, panel.totals)
                with part.blamed():
                    reviser = part.plugin.reviser(self.state, hierarchy)
                revised = partial(_checked, part, reviser, hierarchy.parts)
            yield each, hierarchy, revised


def _checked(
    part: Part[Reconciler], reviser: Callable[[Floats], Floats], parts: int, values: Floats
) -> Floats:
    with part.blamed():
        return part.checked(reviser(values), (parts, values.shape[1]))


def _by_time(histories: Histories, outcomes: Outcomes, seed: int) -> Floats:
    """`(times, series)`. Several origins forecast one time, and miss alike: one is drawn."""
    panel, steps = histories.panel, np.array(histories.task.steps)
    left = panel.ends[outcomes.series] - 1 - histories.origins
    drawn = np.random.default_rng(seed).permutation(
        [(n, s) for n in np.unique(left) for s in steps]
    )
    times, firsts = np.unique(drawn[:, 0] - drawn[:, 1], return_index=True)
    chosen = drawn[firsts[times >= 0]][: max(_MOST_ERRORS // len(panel.names), _FEWEST_TIMES)]
    errors = np.full((len(chosen), len(panel.names)), np.nan)
    for into, (origin, step) in zip(errors, chosen, strict=True):
        rows, column = np.flatnonzero(left == origin), step - steps[0]
        into[outcomes.series[rows]] = (
            outcomes.actual[rows, column] - outcomes.forecast[rows, column]
        )
    return errors
