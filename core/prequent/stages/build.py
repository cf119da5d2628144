"""From a forecaster's keys to its stages. One that is not asked for is left out."""

from dataclasses import replace
from typing import Any

from prequent.contracts.decomposer import Decomposer
from prequent.contracts.feature import Feature
from prequent.contracts.model import HistoryModel, Model, WindowModel
from prequent.contracts.plugin import Plugins, Task
from prequent.contracts.strategy import Strategy
from prequent.contracts.transform import Transform
from prequent.discovery.part import Part
from prequent.errors import InputError
from prequent.spec.forecaster import Forecaster
from prequent.stages.blind import Blind, Categories, Present
from prequent.stages.checked import ByComponent, Checked
from prequent.stages.direction import Direction, Likelier
from prequent.stages.lookahead import PeekingInputs, TransformedOnAll, WholeSeries
from prequent.stages.recent import Recent
from prequent.stages.restrained import Restrained
from prequent.stages.series import Batched, PerSeries, Pooled
from prequent.stages.stage import Leaf, Stage
from prequent.stages.transformed import Transformed
from prequent.stages.windowed import Windowed
from prequent.windows.components import Components
from prequent.windows.design import Design
from prequent.windows.inputs import Inputs


def build(spec: Forecaster, task: Task, registry: Plugins) -> Pooled:
    """Load the plugins and check their options. Needs no data."""
    model: Part[Any] = Part.build(registry, Model, spec.model, "model")
    leaf = _leaf(spec, model, task, registry)
    stage: Stage = leaf
    if spec.transforms:
        transforms: tuple[Part[Transform], ...] = tuple(
            Part.build(registry, Transform, each, "transforms", index)
            for index, each in enumerate(spec.transforms)
        )
        kind = TransformedOnAll if "transforms" in spec.lookahead else Transformed
        stage = kind(inner=stage, transforms=transforms)
    if model.plugin.restrained and task.horizon and leaf.task.predict == "value":
        stage = Restrained(inner=stage)
    if task.predict == "direction":
        stage = (Direction if leaf.task.predict == "value" else Likelier)(inner=stage)
    if not task.horizon:
        stage = Present(inner=stage)
    if task.categories:
        stage = Categories(inner=stage)
    if spec.train:
        stage = Recent(inner=stage, span=spec.train)
    if not spec.lookahead:
        stage = Blind(inner=stage)
    if model.plugin.pooled if spec.pool is None else spec.pool:
        return Pooled(inner=stage)
    # A transform learns from all the series that it is given, so it must get one at a time.
    batched = isinstance(model.plugin, HistoryModel) and model.plugin.batched
    return (Batched if batched and not spec.transforms else PerSeries)(inner=stage)


def _leaf(spec: Forecaster, model: Part[Any], task: Task, registry: Plugins) -> Leaf:
    strategy: Part[Strategy] = Part.build(registry, Strategy, spec.strategy, "strategy")
    decomposer: Part[Decomposer] | None = None
    if spec.decomposer:
        decomposer = Part.build(registry, Decomposer, spec.decomposer, "decomposer")
    windowed = isinstance(model.plugin, WindowModel)
    if decomposer and (composite(model.plugin) or not task.horizon):
        remedy = "Give it to the members." if task.horizon else "Horizon 0 hides the target."
        raise InputError(f"A decomposer cannot be used here. {remedy}", ("decomposer",))
    fed = windowed and strategy.plugin.feeds_back
    chained = windowed and type(strategy.plugin).earlier_steps is not Strategy.earlier_steps
    features: tuple[Part[Feature], ...] = tuple(
        Part.build(registry, Feature, each, "features", index)
        for index, each in enumerate(spec.features)
    )
    design = Design(spec, task, decomposer, windowed, features if windowed else (), fed, chained)
    if not (model.plugin.classifies and design.final):
        design = replace(design, task=replace(task, predict="value"))
    # Unscaled changes from a stated anchor can be counts too, as those of a meter are.
    as_written = not spec.scale and "anchor" in spec.model_fields_set
    if windowed and model.plugin.takes_counts and not (design.classifies or as_written):
        if design.separate:
            problem = "Components can be negative, which this model's loss does not allow."
            raise InputError(f"{problem} Use `inputs`.", ("components",))
        design = replace(design, spec=spec.model_copy(update={"anchor": "none"}), counts=True)
    if task.own_quantiles and not design.final:
        problem = "A model's quantiles cannot be fed back, or added up over components."
        raise InputError(f"{problem} Use `conformal`.", ("interval",))
    split = WholeSeries if "decomposition" in spec.lookahead else Components
    if windowed:
        reader = PeekingInputs if "inputs" in spec.lookahead else Inputs
        return Windowed(
            task=design.task,
            model=model,
            strategy=strategy,
            design=design,
            split=split,
            reader=reader,
        )
    checked = Checked(task=design.task, model=model)
    if decomposer:
        return ByComponent(task=design.task, model=model, inner=checked, design=design, split=split)
    return checked


def composite(model: Model) -> bool:
    return isinstance(model, HistoryModel) and model.composite
