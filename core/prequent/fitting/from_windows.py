"""Fitting and running the window models of one forecaster."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import cast

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.context import Context
from prequent.contracts.model import WindowModel, Windows
from prequent.contracts.plugin import State
from prequent.contracts.strategy import Origins
from prequent.data.panel import Panel
from prequent.errors import InputError, PluginError
from prequent.events import Event
from prequent.fitting.plan import Plan
from prequent.fitting.session import Session
from prequent.windows.examples import LazyExamples, fit_standards, training_origins
from prequent.windows.inputs import Batch, Inputs
from prequent.windows.scales import Scales
from prequent.windows.standard import Standards

Alter = Callable[[Windows, int | None], Windows]
"""Changes the inputs of one model, given its component, to measure what they contribute."""


@dataclass(frozen=True)
class Fit:
    """One fitted model: for some steps, and for the target or one of its components."""

    steps: tuple[int, ...]
    component: int | None
    standards: Standards
    state: State
    events: tuple[Event, ...] = ()


@dataclass(frozen=True)
class FromWindows:
    scales: Scales
    heads: tuple[tuple[Fit, ...], ...]
    """For each of the strategy's heads, the fits whose forecasts add up to its forecast."""

    @classmethod
    def fit(
        cls,
        session: Session,
        plan: Plan,
        panel: Panel,
        lengths: Ints,
        context: Callable[[Session], Context],
    ) -> FromWindows:
        """Train on the first `lengths` steps, which is all of `panel` unless it looks ahead."""
        scales = (
            Scales.fit(panel.cut(lengths), plan.lag) if plan.spec.scale else Scales.neutral(panel)
        )
        inputs = Inputs(plan, panel, scales, session)
        groups = _groups(inputs, lengths)
        names = inputs.components.names if inputs.components and plan.separate else ()
        components: list[int | None] = [*range(len(names))] or [None]
        design = plan.spec.model_dump(
            include={"anchor", "level", "scale", "components", "lookahead"}
        )
        key = (
            (panel.digest, lengths.tobytes(), plan.window, repr(design), plan.model_task),
            (repr(plan.model), repr(plan.decomposer), session.seed),
        )

        def fit_once(job: tuple[tuple[int, ...], int | None]) -> Fit:
            steps, component = job
            step = f"step {steps[0]}" if len(groups) > 1 else ""
            own = session.within(step, "" if component is None else names[component])
            heard: list[Event] = []

            def emit(event: Event) -> None:
                heard.append(event)
                session.emit(event)

            def train() -> Fit:
                fit = _train(replace(own, emit=emit), inputs, lengths, steps, component, context)
                return replace(fit, events=tuple(heard))

            # Forecasters can have a model in common, as recursive and direct have their first.
            fit = session.cache.share((key, job), train, session.workers)
            for event in () if heard else fit.events:
                session.emit(replace(event, forecaster=session.forecaster))
            return fit

        fits = iter(session.workers.map(fit_once, product(groups, components)))
        return cls(scales, tuple(tuple(next(fits) for _ in components) for _ in groups))

    def predict(
        self, session: Session, plan: Plan, panel: Panel, origins: Ints, alter: Alter | None = None
    ) -> Floats:
        """`(n, steps)`."""
        inputs = Inputs(plan, panel, self.scales, session)
        heads = [partial(_forecast, fits, alter) for fits in self.heads]

        def predict(chunk: Ints) -> Floats:
            with plan.strategy.blamed():
                values = plan.strategy.plugin.predict(heads, Batch(inputs, chunk), plan.task)
            return plan.strategy.checked(values, (len(chunk), len(plan.task.steps)))

        return np.concatenate(session.workers.map(predict, inputs.chunks(origins)))


def _groups(inputs: Inputs, lengths: Ints) -> list[tuple[int, ...]]:
    strategy, task = inputs.plan.strategy, inputs.plan.task
    with strategy.blamed():
        planned = strategy.plugin.plan(
            task, lambda steps: len(training_origins(inputs, lengths, steps))
        )
        groups = [tuple(int(step) for step in steps) for steps in planned]
    if not groups or not all(steps and set(steps) <= set(task.steps) for steps in groups):
        raise PluginError(f"{strategy} planned {groups}, which are not steps of the horizon.")
    return groups


def _train(
    session: Session,
    inputs: Inputs,
    lengths: Ints,
    steps: tuple[int, ...],
    component: int | None,
    context: Callable[[Session], Context],
) -> Fit:
    origins = training_origins(inputs, lengths, steps)
    if not len(origins):
        raise InputError(
            f"No training row has {inputs.plan.depth:,} steps of history and a reading at step "
            f"{steps[-1]}. Shorten the window, the horizon or the test span.",
            ("window",),
        )
    standards = fit_standards(inputs, lengths, origins, steps, component)
    examples = LazyExamples(inputs, origins, steps, component, standards, session)
    model = inputs.plan.model
    with model.blamed():
        state = cast(WindowModel, model.plugin).fit(examples, context(session))
    return Fit(steps, component, standards, state)


def _forecast(fits: tuple[Fit, ...], alter: Alter | None, origins: Origins) -> Floats:
    """One head: its models' changes, added to the anchor. For a classifier, a rise's chance."""
    batch = cast(Batch, origins)
    plan, steps = batch.inputs.plan, fits[0].steps
    total = np.zeros((len(batch.origins), len(steps)))
    for fit in fits:
        windows = fit.standards.apply(batch.windows(steps, fit.component))
        if alter:
            windows = alter(windows, fit.component)
        with plan.model.blamed():
            values = cast(WindowModel, plan.model.plugin).predict(fit.state, windows)
        total += fit.standards.targets.invert(plan.model.checked(values, total.shape))
    return total if plan.classifies else batch.anchors(steps) + total * batch.scale.unit
