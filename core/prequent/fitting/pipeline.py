"""One fit of a forecaster, from raw readings to forecasts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.context import Context
from prequent.contracts.plugin import State, Task
from prequent.data.panel import Panel
from prequent.fitting.from_histories import FromHistories
from prequent.fitting.from_windows import FromWindows
from prequent.fitting.jumps import restrained
from prequent.fitting.plan import Plan
from prequent.fitting.session import Session
from prequent.fitting.transforming import apply_transforms, fit_transforms, invert_transforms
from prequent.windows.level import returns_to_mean
from prequent.windows.source import Source

MakeContext = Callable[[Session, Panel, Task], Context]

_ROUNDING = 1e-12
"""A forecast this close to the last value, as after a transform and its inverse, is no rise."""
_LEAST_CAUTION = 8


@dataclass(frozen=True)
class Pipeline:
    plan: Plan
    transforms: tuple[State, ...]
    models: FromWindows | FromHistories
    unseen: tuple[str, ...] = ()
    """Categories that training lacked. Even as columns of zeros, they would sway a model."""
    caution: int = 0
    """For how many origins after a jump its forecasts are held within what has been seen."""

    @classmethod
    def fit(
        cls, session: Session, plan: Plan, panel: Panel, lengths: Ints, make_context: MakeContext
    ) -> Pipeline:
        """Train on the first `lengths` steps of each series.

        The rest is cut away here, before any plugin runs, unless the forecaster asks to look ahead.
        """
        unseen = panel.cut(lengths).unseen() if panel.indicators else ()
        panel = panel.without(unseen)
        plan = replace(plan, task=replace(plan.task, known=panel.known_columns)).prepared(lengths)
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
        if plan.windowed and plan.spec.level is None:
            level = bool(plan.lag) and returns_to_mean(training, plan.task.season or 1)
            plan = replace(plan, spec=plan.spec.model_copy(update={"level": level}))

        def context(session: Session) -> Context:
            return make_context(session, training, plan.model_task)

        kind = FromWindows if plan.windowed else FromHistories
        models = kind.fit(session, plan, visible, lengths, context)
        caution = max(plan.reads, plan.task.season or 0, _LEAST_CAUTION)
        held = plan.task.horizon and plan.model.plugin.restrained
        return cls(plan, states, models, unseen, caution if held else 0)

    def transformed(self, panel: Panel) -> Panel:
        """The panel as the models get it. At horizon 0 that is without the target."""
        panel = panel.without(self.unseen)
        if not panel.horizon:
            values = np.array(panel.values)
            values[:, 0] = np.nan
            panel = replace(panel, values=values)
        return apply_transforms(self.plan.transforms, self.transforms, panel)

    def ready(self, transformed: Panel, origins: Ints) -> Mask:
        """The origins with history enough, of which a cleaner has left at least one reading."""
        if not transformed.horizon:
            return np.ones(len(origins), dtype=bool)
        count = np.cumsum(np.append(0, ~np.isnan(transformed.values[:, 0])))
        offsets = transformed.offsets(origins)
        read: Mask = count[origins + 1] > count[origins - offsets]
        return read & (offsets + 1 >= self.plan.reads)

    def predict(self, session: Session, panel: Panel, origins: Ints) -> Floats:
        """`(n, steps)`: values, or 0 and 1 for direction. NaN where the history is too short."""
        plan = self.plan
        if not plan.spec.lookahead:
            panel, origins = panel.upto(origins)
        transformed = self.transformed(panel)
        forecasts = np.full((len(origins), len(plan.task.steps)), np.nan)
        ready = self.ready(transformed, origins)
        if ready.any():
            values = self.models.predict(session, plan, transformed, origins[ready])
            forecasts[ready] = self._reported(values, panel, origins[ready])
        return forecasts

    def _reported(self, values: Floats, panel: Panel, origins: Ints) -> Floats | Mask:
        """The models' output as the run asks for it."""
        plan = self.plan
        if plan.classifies:
            return values > 0.5
        values = invert_transforms(plan.transforms, self.transforms, panel, origins, values)
        if self.caution:
            values = restrained(values, panel, origins, self.caution)
        if plan.task.predict == "value":
            return values
        last = Source(panel).target.trailing(origins, 1)
        return values - last > _ROUNDING * np.abs(last)
