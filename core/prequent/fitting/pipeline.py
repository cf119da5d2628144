"""One fit of a forecaster, from raw readings to forecasts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.context import Context
from prequent.contracts.plugin import State, Task
from prequent.data.panel import Panel
from prequent.fitting.from_histories import FromHistories
from prequent.fitting.from_windows import FromWindows
from prequent.fitting.plan import Plan
from prequent.fitting.session import Session
from prequent.fitting.transforming import apply_transforms, fit_transforms, invert_transforms
from prequent.windows.source import Source

MakeContext = Callable[[Session, Panel, Task], Context]

_ROUNDING = 1e-12
"""A forecast this close to the last value, as after a transform and its inverse, is no rise."""


@dataclass(frozen=True)
class Pipeline:
    plan: Plan
    transforms: tuple[State, ...]
    models: FromWindows | FromHistories

    @classmethod
    def fit(
        cls, session: Session, plan: Plan, panel: Panel, lengths: Ints, make_context: MakeContext
    ) -> Pipeline:
        """Train on the first `lengths` steps of each series.

        The rest is cut away here, before any plugin runs, unless the forecaster asks to look ahead.
        """
        plan = plan.prepared(lengths)
        lookahead = plan.spec.lookahead
        if "transforms" in lookahead:
            states, whole = fit_transforms(plan.transforms, panel)
            training = whole.cut(lengths)
        else:
            states, training = fit_transforms(plan.transforms, panel.cut(lengths))
        if "decomposition" in lookahead:
            visible = apply_transforms(plan.transforms, states, panel)
        else:
            visible, lengths = training, training.lengths

        def context(session: Session) -> Context:
            return make_context(session, training, plan.model_task)

        kind = FromWindows if plan.windowed else FromHistories
        return cls(plan, states, kind.fit(session, plan, visible, lengths, context))

    def transformed(self, panel: Panel) -> Panel:
        """The panel as the models get it. At horizon 0 that is without the target."""
        if not panel.horizon:
            values = np.array(panel.values)
            values[:, 0] = np.nan
            panel = replace(panel, values=values)
        return apply_transforms(self.plan.transforms, self.transforms, panel)

    def predict(self, session: Session, panel: Panel, origins: Ints) -> Floats:
        """`(n, steps)`: values, or 0 and 1 for direction. NaN where the history is too short."""
        plan = self.plan
        if not plan.spec.lookahead:
            panel, origins = panel.upto(origins)
        forecasts = self.models.predict(session, plan, self.transformed(panel), origins)
        ready = ~np.isnan(forecasts[:, 0])
        values, origins = forecasts[ready], origins[ready]
        if plan.classifies:
            forecasts[ready] = values > 0.5
            return forecasts
        values = invert_transforms(plan.transforms, self.transforms, panel, origins, values)
        if plan.task.predict == "direction":
            last = Source(panel).target.trailing(origins, 1)
            values = (values - last > _ROUNDING * np.abs(last)).astype(np.float64)
        forecasts[ready] = values
        return forecasts
