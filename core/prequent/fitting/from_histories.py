"""Fitting and running the history model of one forecaster."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.context import Context
from prequent.contracts.model import HistoryModel
from prequent.contracts.plugin import State
from prequent.data.panel import Panel
from prequent.fitting.plan import Plan
from prequent.fitting.session import Session
from prequent.windows.components import Components
from prequent.windows.histories import LazyHistories
from prequent.windows.source import Source

_NUMBERS_AT_ONCE = 2**22


@dataclass(frozen=True)
class FromHistories:
    states: tuple[State, ...]
    """One state, or one for each component."""

    @classmethod
    def fit(
        cls,
        session: Session,
        plan: Plan,
        panel: Panel,
        lengths: Ints,
        context: Callable[[Session], Context],
    ) -> FromHistories:
        """Train on the first `lengths` steps, which is all of `panel` unless it looks ahead."""
        source = Source(panel)
        origins = (panel.starts + lengths - 1)[lengths > 0]

        def fit(histories: LazyHistories) -> State:
            with plan.model.blamed():
                return cast(HistoryModel, plan.model.plugin).fit(histories, context(session))

        return cls(tuple(session.workers.map(fit, _histories(session, plan, source, origins))))

    def predict(self, session: Session, plan: Plan, panel: Panel, origins: Ints) -> Floats:
        """`(n, steps)`."""
        source = Source(panel)
        forecasts = np.zeros((len(origins), len(plan.task.steps)))
        size = max(1, _NUMBERS_AT_ONCE // plan.span) if plan.decomposer else len(origins)
        for first in range(0, len(origins), size):
            rows = slice(first, first + size)
            parts = _histories(session, plan, source, origins[rows])
            for state, histories in zip(self.states, parts, strict=True):
                with plan.model.blamed():
                    values = cast(HistoryModel, plan.model.plugin).predict(state, histories)
                forecasts[rows] += plan.model.checked(values, forecasts[rows].shape)
        return forecasts


def _histories(session: Session, plan: Plan, source: Source, origins: Ints) -> list[LazyHistories]:
    histories = LazyHistories(source, origins, plan.model_task, session)
    if not plan.decomposer:
        return [histories]
    components = np.moveaxis(Components(plan, source, session).at(origins), 2, 0).copy()
    components.flags.writeable = False
    return [replace(histories, component=component) for component in components]
