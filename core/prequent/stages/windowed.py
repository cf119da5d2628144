"""Making a history model of a window model."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain, compress, product
from typing import Any, Self, cast

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.context import Context
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.model import SummingModel, WindowModel, Windows
from prequent.contracts.plugin import State, Task
from prequent.contracts.strategy import Origins, Strategy
from prequent.discovery.identity import identity
from prequent.discovery.part import Part
from prequent.errors import InputError, PluginError, listing
from prequent.panel import Panel, ranges
from prequent.stages.stage import Leaf, checked
from prequent.windows.components import Components
from prequent.windows.design import Design
from prequent.windows.examples import (
    FEWEST_ISSUES,
    LazyExamples,
    fit_standards,
    spaced,
    training_origins,
)
from prequent.windows.inputs import Batch, Inputs, Learned
from prequent.windows.level import returns_to_mean
from prequent.windows.scales import Scales
from prequent.windows.standard import Standard, Standards

_FEWEST = 3
"""Steps from which a new series is forecast."""
_FEATURE_SAMPLE = 4096


@dataclass(frozen=True, eq=False)
class Output:
    """What one copy of the model learned: some steps, of the target or of one component."""

    steps: tuple[int, ...]
    component: int | None
    standards: Standards
    state: State


class Windowed(Leaf):
    """Its state is what it learned about its inputs, and the outputs of each head."""

    model: Part[WindowModel]
    strategy: Part[Strategy]
    design: Design
    split: type[Components] = Components
    reader: type[Inputs] = Inputs

    @property
    def reads(self) -> int:
        features = (each.plugin.reads for each in self.design.features)
        return max(self.split.depth(self.design), self.design.lag, *features)

    def needs(self, state: State, histories: Histories) -> Ints | int:
        """What other series taught the model also serves a new one."""
        if state[0].grown is None or histories.lengths.min() >= self.reads:
            return self.reads
        panel, grown = histories.panel, set(state[0].grown)
        new = np.array([name not in grown for name in panel.names])[
            panel.series_of(histories.origins)
        ]
        padded = histories.select(
            new & (histories.lengths < self.reads) & (histories.lengths >= _FEWEST)
        )
        if len(padded):
            histories.note(
                f"New series are forecast from fewer than the {self.reads:,} steps that it reads: "
                f"{listing(dict.fromkeys(padded.series))}."
            )
        return np.where(new, min(_FEWEST, self.reads), self.reads)

    def _planning(self, task: Task) -> Task:
        """A strategy knows no gap. It steps through it if it feeds back, and else starts after."""
        return replace(task, horizon=task.horizon - task.gap * (not self.design.fed), gap=0)

    def prepare(self, task: Task) -> Self:
        if self.design.spec.anchor == "season" and task.horizon and not task.season:
            raise InputError("There is no season to anchor on. Set `season`.", ("anchor",))
        model, strategy = self.model.prepared(task), self.strategy.prepared(self._planning(task))
        ready = self.but(
            task=task, model=model, strategy=strategy, design=self.design.prepared(task)
        )
        if (needed := ready.reads + task.horizon) > task.longest:
            featured = ready.reads > max(self.split.depth(ready.design), ready.design.lag)
            cause = "what the features read" if featured else "the window, the decomposer's span"
            raise InputError(
                f"One training row takes {needed:,} steps ({ready.reads:,} of history and a "
                f"horizon of {task.horizon:,}), but the training span has {task.longest:,}. "
                f"Shorten {cause}, the horizon or the test span.",
                ("features" if featured else "window",),
            )
        return ready

    def fit(self, histories: Histories, context: Context) -> State:
        design, lengths = self.design, histories.spans
        training, level = histories.panel.cut(lengths), design.spec.level
        # Sums add up across partitions only under settings that were fixed before: by the sample.
        lesson = histories
        if self.sums_up and context.sample and not context.sample.isdisjoint(training.names):
            some = training.only(context.sample)
            lesson = Histories.first(some, some.lengths, context)
        if level is None:
            seen = training if lesson is histories else lesson.panel
            level = bool(design.lag) and returns_to_mean(seen, self.task.season or 1)
        scales, grown = self._own(training)
        learned = Learned(level, scales, (), grown if len(training.names) > 1 else None)
        learned = learned._replace(features=self._features(learned, lesson))
        inputs = self._inputs(learned, histories)
        settings = inputs if lesson is histories else self._inputs(learned, lesson)
        groups = self._groups(inputs, lengths)
        names = inputs.components.names if inputs.components and design.separate else ()
        components: list[int | None] = [*range(len(names))] or [None]
        keys = design.spec.model_dump(include={"anchor", "scale", "components"})
        keys |= {
            "level": level,
            "features": design.features,
            "fed": bool(design.fed and self.task.issue),
        }
        parts = (self.model, design.decomposer, design.window, keys, self.split, self.reader)
        key = (
            histories.panel.digest,
            lengths.tobytes(),
            self.task,
            context.seeded,
            context.sample,
            identity(parts),
        )

        def learn(job: tuple[tuple[int, ...], int | None]) -> Output:
            steps, component = job
            step = f"step {steps[0]}" if len(groups) > 1 else ""
            own = replace(context, training=training)
            own = own.within(step, "" if component is None else names[component])
            # Forecasters can have a model in common, as recursive and direct have their first.
            output = partial(self._output, inputs, lengths, settings, steps, component)
            return own.once((key, job, self._earlier(steps)), output)

        outputs = iter(context.map(learn, product(groups, components)))
        return learned, [[next(outputs) for _ in components] for _ in groups]

    def own(self, state: State, histories: Histories) -> State:
        return self._own(histories.panel.cut(histories.spans))

    def having(self, state: State, owns: Sequence[State]) -> State:
        grown = [name for _, names in owns for name in names]
        scales = Scales.joined([scales for scales, _ in owns])
        return state[0]._replace(scales=scales, grown=grown), state[1]

    @property
    def sums_up(self) -> bool:
        """Not if a subclass has a `fit` of its own."""
        return type(self.model.plugin).fit is SummingModel.fit

    def sums(self, state: State, histories: Histories) -> list[State]:
        """For each output in turn, these series' rows, and what the model needs of them."""
        inputs, found = self._inputs(state[0], histories), []
        for output in chain.from_iterable(state[1]):
            origins = training_origins(inputs, histories.spans, output.steps, 0)
            about = (output.steps, self._earlier(output.steps), output.component, output.standards)
            examples = LazyExamples(inputs, origins, *about, histories.context)
            with self.model.blamed():
                model = cast(SummingModel, self.model.plugin)
                found.append((len(origins), model.sums(examples) if len(origins) else None))
        return found

    def merged(self, one: Sequence[State], other: Sequence[State]) -> list[State]:
        """The `sums` of two sets of series together."""
        model = cast(SummingModel, self.model.plugin)
        with self.model.blamed():
            return [
                (rows + more, model.merged(old, new) if rows and more else new if more else old)
                for (rows, old), (more, new) in zip(one, other, strict=True)
            ]

    def solved(self, state: State, sums: Sequence[State]) -> State:
        """With what the model learns from the `sums` of all partitions."""
        by_output, model = iter(sums), cast(SummingModel, self.model.plugin)

        def solved(output: Output) -> Output:
            rows, total = next(by_output)
            if self.task.issue and rows < FEWEST_ISSUES:
                return output  # The sample's fit has learned from the other times too.
            with self.model.blamed():
                return replace(output, state=model.solved(total))

        return state[0], [list(map(solved, head)) for head in state[1]]

    def forecast(
        self, state: State, histories: Histories, alter: Callable[[Windows], Windows] | None = None
    ) -> Forecast:
        """`alter` changes the model's inputs, to measure what they contribute."""
        inputs, outputs, task = (
            self._inputs(state[0], histories),
            state[1],
            self._planning(self.task),
        )
        strategy, own = self.strategy, self.design.final

        def predict(chunk: Ints) -> Forecast:
            batch, made = Batch(inputs, chunk), dict[int, Floats]()

            def head(
                place: int, layer: int, origins: Origins, given: Floats | None = None
            ) -> Floats:
                if origins is not batch or self.design.chained:
                    return self._head(outputs[place], alter, cast(Batch, origins), given)[:, :, 0]
                if place not in made:
                    made[place] = self._head(outputs[place], alter, batch)
                return made[place][:, :, layer]

            def arranged(layer: int) -> Floats:
                heads = [partial(head, place, layer) for place in range(len(outputs))]
                with strategy.blamed():
                    values = strategy.plugin.predict(heads, batch, task)
                values = strategy.checked(values, (len(chunk), len(task.steps)))
                return values[:, -len(self.task.steps) :]

            # The strategy arranges each quantile as it does the point. Fed back or added up over
            # components, quantiles would no longer be what they say.
            point, depth = arranged(0), min((each.shape[2] for each in made.values()), default=1)
            layers = [arranged(layer) for layer in range(1, depth if own else 1)]
            return Forecast(point, quantiles=np.stack(layers, axis=2) if layers else None)

        return Forecast.joined(histories.context.map(predict, inputs.chunks(histories.origins)))

    def settled(self, state: State) -> dict[str, Any]:
        own = {"model": self.model.spec, "strategy": self.strategy.spec, "level": state[0].level}
        keys = self.design.spec.model_dump(include={"anchor", "scale", "components"})
        return {**keys, **own, **self.design.settled()}

    def dump(self, state: State) -> State:
        def output(each: Output) -> dict[str, Any]:
            saved = {"standards": asdict(each.standards), "state": self.model.dumped(each.state)}
            return {"steps": each.steps, "component": each.component, **saved}

        learned, heads = state
        features = zip(self.design.features, learned.features, strict=True)
        return {
            "scales": asdict(learned.scales),
            "features": [part.dumped(each) for part, each in features],
            "grown": learned.grown,
            "heads": [list(map(output, head)) for head in heads],
        }

    def restore(self, saved: State) -> State:
        def output(each: dict[str, Any]) -> Output:
            standards = Standards(**{k: Standard(**v) for k, v in each["standards"].items()})
            state = self.model.restored(each["state"])
            return Output(tuple(each["steps"]), each["component"], standards, state)

        scales = Scales(tuple(saved["scales"]["names"]), saved["scales"]["numbers"])
        pairs = zip(self.design.features, saved["features"], strict=True)
        features = [part.restored(each) for part, each in pairs]
        learned = Learned(bool(self.design.spec.level), scales, features, saved["grown"])
        return learned, [list(map(output, head)) for head in saved["heads"]]

    def _own(self, training: Panel) -> tuple[Scales, list[str]]:
        """The series' scales, and which of them fill a window."""
        design = self.design
        if design.counts and (training.values[:, 0] < 0).any():
            problem = f"{self.model} has a loss for amounts, but some readings are negative."
            raise InputError(
                f"{problem} Use another loss, or no transform that centres them.", ("model",)
            )
        scales = Scales.neutral(training)
        if design.spec.scale:
            scales = Scales.fit(training, design.lag, self.reads)
        return scales, list(compress(training.names, training.lengths >= self.reads))

    def _features(self, learned: Learned, histories: Histories) -> list[State]:
        states = []
        for part in self.design.features:
            inputs = self._inputs(learned, histories)
            counts = np.maximum(histories.spans - self.task.horizon, histories.spans > 0)
            sample = spaced(ranges(histories.panel.starts, counts), _FEATURE_SAMPLE)
            with part.blamed():
                states.append(part.plugin.fit(Batch(inputs, sample).view(self.task.steps)))
        return states

    def _inputs(self, learned: Learned, histories: Histories) -> Inputs:
        design = self.design
        split = (
            self.split(design, histories.filled, histories.context) if design.decomposer else None
        )
        return self.reader(design, self.reads, learned, histories, split)

    def _groups(self, inputs: Inputs, lengths: Ints) -> list[tuple[int, ...]]:
        strategy, task = self.strategy, self._planning(self.task)

        def shifted(steps: Sequence[int]) -> tuple[int, ...]:
            return tuple(step + self.task.horizon - task.horizon for step in steps)

        with strategy.blamed():
            planned = strategy.plugin.plan(
                task, lambda steps: len(training_origins(inputs, lengths, shifted(steps)))
            )
            groups = [tuple(int(step) for step in steps) for steps in planned]
        if not groups or not all(steps and set(steps) <= set(task.steps) for steps in groups):
            raise PluginError(f"{strategy} planned {groups}, which are not steps of the horizon.")
        return list(map(shifted, groups))

    def _earlier(self, steps: Sequence[int]) -> tuple[int, ...]:
        """The strategy's `earlier_steps`. Here both count from the origin, through any gap."""
        skipped = self.task.horizon - self._planning(self.task).horizon
        own = [step - skipped for step in steps]
        with self.strategy.blamed():
            earlier = [int(step) for step in self.strategy.plugin.earlier_steps(own)]
        if not all(0 < step < min(own) for step in earlier):
            raise PluginError(f"{self.strategy} named {earlier} as steps before {own}.")
        return tuple(step + skipped for step in earlier)

    def _output(
        self,
        inputs: Inputs,
        lengths: Ints,
        settings: Inputs,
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
        earlier = self._earlier(steps)
        seen = inputs, lengths, origins
        if settings is not inputs:
            some = training_origins(settings, settings.panel.lengths, steps)
            seen = (settings, settings.panel.lengths, some) if len(some) else seen
        some_only = self.sums_up and context.sample is not None
        standards = fit_standards(*seen, steps, earlier, component, some_only)
        examples = LazyExamples(inputs, origins, steps, earlier, component, standards, context)
        with self.model.blamed():
            return Output(steps, component, standards, self.model.plugin.fit(examples, context))

    def _head(
        self,
        outputs: list[Output],
        alter: Callable[[Windows], Windows] | None,
        batch: Batch,
        given: Floats | None = None,
    ) -> Floats:
        """`(n, steps, 1 + quantiles)`: its outputs' changes, added to the anchor; or a chance."""
        steps, total = outputs[0].steps, np.zeros(1)
        earlier, shape = self._earlier(steps), () if given is None else np.shape(given)
        if earlier and shape != (wanted := (len(batch.origins), len(earlier))):
            problem = f"gave a head the shape {shape} for its earlier steps, instead of {wanted}."
            raise PluginError(f"{self.strategy} {problem}")
        changes = batch.changes(earlier, self.strategy.checked(given, shape)) if earlier else None
        for output in outputs:
            windows = output.standards.apply(batch.windows(steps, output.component, changes))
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
