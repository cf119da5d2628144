"""Making a history model of a window model."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import product
from typing import Any, Self, cast

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.context import Context
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.model import WindowModel, Windows
from prequent.contracts.plugin import State, Task
from prequent.contracts.strategy import Origins, Strategy
from prequent.discovery.part import Part, identity
from prequent.errors import InputError, PluginError
from prequent.stages.stage import Leaf, checked
from prequent.windows.components import Components
from prequent.windows.design import Design
from prequent.windows.examples import LazyExamples, fit_standards, training_origins
from prequent.windows.inputs import Batch, Inputs
from prequent.windows.level import returns_to_mean
from prequent.windows.scales import Scales
from prequent.windows.standard import Standard, Standards


@dataclass(frozen=True, eq=False)
class Output:
    """What one copy of the model learned: some steps, of the target or of one component."""

    steps: tuple[int, ...]
    component: int | None
    standards: Standards
    state: State


class Windowed(Leaf):
    """Its state is the `level` key as settled, the scales, and the outputs of each head."""

    model: Part[WindowModel]
    strategy: Part[Strategy]
    design: Design
    split: type[Components] = Components
    reader: type[Inputs] = Inputs

    @property
    def reads(self) -> int:
        return max(self.split.depth(self.design), self.design.lag)

    def prepare(self, task: Task) -> Self:
        if self.design.spec.anchor == "season" and task.horizon and not task.season:
            raise InputError("There is no season to anchor on. Set `season`.", ("anchor",))
        model, strategy = self.model.prepared(task), self.strategy.prepared(task)
        ready = self.but(
            task=task, model=model, strategy=strategy, design=self.design.prepared(task)
        )
        if (needed := ready.reads + task.horizon) > task.longest:
            raise InputError(
                f"One training row takes {needed:,} steps ({ready.reads:,} of history and a "
                f"horizon of {task.horizon:,}), but the training span has {task.longest:,}. "
                "Shorten the window, the decomposer's span, the horizon or the test span.",
                ("window",),
            )
        return ready

    def fit(self, histories: Histories, context: Context) -> State:
        design, lengths = self.design, histories.spans
        training, level = histories.panel.cut(lengths), design.spec.level
        if level is None:
            level = bool(design.lag) and returns_to_mean(training, self.task.season or 1)
        scales = Scales.fit(training, design.lag) if design.spec.scale else Scales.neutral(training)
        inputs = self._inputs(level, scales, histories)
        groups = self._groups(inputs, lengths)
        names = inputs.components.names if inputs.components and design.separate else ()
        components: list[int | None] = [*range(len(names))] or [None]
        keys = design.spec.model_dump(include={"anchor", "scale", "components"})
        parts = (self.model, design.decomposer, design.window, level, keys, self.split, self.reader)
        key = (histories.panel.digest, lengths.tobytes(), self.task, context.seed, identity(parts))

        def learn(job: tuple[tuple[int, ...], int | None]) -> Output:
            steps, component = job
            step = f"step {steps[0]}" if len(groups) > 1 else ""
            own = replace(context, training=training)
            own = own.within(step, "" if component is None else names[component])
            # Forecasters can have a model in common, as recursive and direct have their first.
            return own.once((key, job), partial(self._output, inputs, lengths, steps, component))

        outputs = iter(context.map(learn, product(groups, components)))
        return level, scales, [[next(outputs) for _ in components] for _ in groups]

    def forecast(
        self, state: State, histories: Histories, alter: Callable[[Windows], Windows] | None = None
    ) -> Forecast:
        """`alter` changes the model's inputs, to measure what they contribute."""
        level, scales, outputs = state
        inputs = self._inputs(level, scales, histories)
        strategy, own = self.strategy, not (self.strategy.plugin.feeds_back or self.design.separate)

        def predict(chunk: Ints) -> Forecast:
            batch, made = Batch(inputs, chunk), dict[int, Floats]()

            def head(place: int, layer: int, origins: Origins) -> Floats:
                if origins is not batch:
                    return self._head(outputs[place], alter, cast(Batch, origins))[:, :, 0]
                if place not in made:
                    made[place] = self._head(outputs[place], alter, batch)
                return made[place][:, :, layer]

            def arranged(layer: int) -> Floats:
                heads = [partial(head, place, layer) for place in range(len(outputs))]
                with strategy.blamed():
                    values = strategy.plugin.predict(heads, batch, self.task)
                return strategy.checked(values, (len(chunk), len(self.task.steps)))

            # The strategy arranges each quantile as it does the point. Fed back or added up over
            # components, quantiles would no longer be what they say.
            point, depth = arranged(0), min((each.shape[2] for each in made.values()), default=1)
            layers = [arranged(layer) for layer in range(1, depth if own else 1)]
            return Forecast(point, quantiles=np.stack(layers, axis=2) if layers else None)

        return Forecast.joined(histories.context.map(predict, inputs.chunks(histories.origins)))

    def settled(self, state: State) -> dict[str, Any]:
        own = {"model": self.model.spec, "strategy": self.strategy.spec, "level": state[0]}
        keys = self.design.spec.model_dump(include={"anchor", "scale", "components"})
        return {**keys, **own, **self.design.settled()}

    def dump(self, state: State) -> State:
        def output(each: Output) -> dict[str, Any]:
            saved = {"standards": asdict(each.standards), "state": self.model.dumped(each.state)}
            return {"steps": each.steps, "component": each.component, **saved}

        return {"scales": asdict(state[1]), "heads": [list(map(output, h)) for h in state[2]]}

    def restore(self, saved: State) -> State:
        def output(each: dict[str, Any]) -> Output:
            standards = Standards(**{k: Standard(**v) for k, v in each["standards"].items()})
            state = self.model.restored(each["state"])
            return Output(tuple(each["steps"]), each["component"], standards, state)

        scales = Scales(tuple(saved["scales"]["names"]), saved["scales"]["numbers"])
        return self.design.spec.level, scales, [list(map(output, h)) for h in saved["heads"]]

    def _inputs(self, level: bool, scales: Scales, histories: Histories) -> Inputs:
        design = self.design
        split = (
            self.split(design, histories.filled, histories.context) if design.decomposer else None
        )
        return self.reader(design, self.reads, level, histories, scales, split)

    def _groups(self, inputs: Inputs, lengths: Ints) -> list[tuple[int, ...]]:
        strategy, task = self.strategy, self.task
        with strategy.blamed():
            planned = strategy.plugin.plan(
                task, lambda steps: len(training_origins(inputs, lengths, steps))
            )
            groups = [tuple(int(step) for step in steps) for steps in planned]
        if not groups or not all(steps and set(steps) <= set(task.steps) for steps in groups):
            raise PluginError(f"{strategy} planned {groups}, which are not steps of the horizon.")
        return groups

    def _output(
        self,
        inputs: Inputs,
        lengths: Ints,
        steps: tuple[int, ...],
        component: int | None,
        context: Context,
    ) -> Output:
        origins = training_origins(inputs, lengths, steps)
        if not len(origins):
            raise InputError(
                f"No training row has {self.reads:,} steps of history and a reading at step "
                f"{steps[-1]}. Shorten the window, the horizon or the test span.",
                ("window",),
            )
        standards = fit_standards(inputs, lengths, origins, steps, component)
        examples = LazyExamples(inputs, origins, steps, component, standards, context)
        with self.model.blamed():
            return Output(steps, component, standards, self.model.plugin.fit(examples, context))

    def _head(
        self, outputs: list[Output], alter: Callable[[Windows], Windows] | None, batch: Batch
    ) -> Floats:
        """`(n, steps, 1 + quantiles)`: its outputs' changes, added to the anchor; or a chance."""
        steps, total = outputs[0].steps, np.zeros(1)
        for output in outputs:
            windows = output.standards.apply(batch.windows(steps, output.component))
            with self.model.blamed():
                answer = self.model.plugin.predict(
                    output.state, alter(windows) if alter else windows
                )
            found = checked(self.model, answer, (len(batch.origins), len(steps)), self.task)
            layers = [
                found.point,
                *(() if found.quantiles is None else np.moveaxis(found.quantiles, 2, 0)),
            ]
            total = total + output.standards.targets.invert(np.array(layers))
        total = total if self.design.classifies else batch.anchors(steps) + total * batch.scale.unit
        return np.moveaxis(total, 0, 2)
