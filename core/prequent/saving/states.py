"""Fitted forecasters and plugins' states as JSON, with their arrays and bytes set aside."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from prequent.contracts.plugin import State, Task
from prequent.discovery.part import Part
from prequent.discovery.registry import Registry
from prequent.errors import InputError
from prequent.fitting.from_histories import FromHistories
from prequent.fitting.from_windows import Fit, FromWindows
from prequent.fitting.pipeline import Pipeline
from prequent.fitting.plan import Plan
from prequent.fitting.trained import Trained
from prequent.spec.forecaster import Forecaster
from prequent.windows.scales import Scales
from prequent.windows.standard import Standard, Standards


@cache
def _tasks() -> TypeAdapter[Task]:
    return TypeAdapter(Task)


@dataclass(frozen=True)
class Codec:
    """Numbers, text and lists stand as they are; anything else is `{its type: its content}`."""

    registry: Registry
    arrays: dict[str, Any] = field(default_factory=dict)
    blobs: list[bytes] = field(default_factory=list)

    def encode(self, state: State) -> Any:
        if isinstance(state, np.generic):
            return self.encode(state.item())
        if state is None or isinstance(state, bool | int | float | str):
            return state
        if isinstance(state, list | tuple):
            return [self.encode(each) for each in state]
        if isinstance(state, Mapping) and all(isinstance(key, str) for key in state):
            return {"dict": {key: self.encode(each) for key, each in state.items()}}
        if isinstance(state, np.ndarray) and state.dtype.kind in "biuf":
            name = str(len(self.arrays))
            self.arrays[name] = np.array(state, order="C")
            return {"array": name}
        if isinstance(state, bytes | bytearray):
            self.blobs.append(bytes(state))
            return {"bytes": len(self.blobs) - 1}
        if isinstance(state, Trained):
            return {"member": self._dump_trained(state)}
        raise TypeError(
            f"its state holds a {type(state).__name__}, which cannot be saved. Keep to dicts with "
            "text keys, lists, numbers, text, bytes and numeric arrays, or define `dump` and "
            "`restore`"
        )

    def decode(self, saved: Any) -> State:
        match saved:
            case list():
                return [self.decode(each) for each in saved]
            case {"dict": content}:
                return {key: self.decode(each) for key, each in content.items()}
            case {"array": name}:
                return self.arrays[name]
            case {"bytes": place}:
                return self.blobs[place]
            case {"member": content}:
                return self.trained(content)
        return saved

    def trained(self, saved: Any) -> Trained:
        return Trained(
            self._pipeline(saved["baseline"]),
            saved["shared"] and self._pipeline(saved["shared"]),
            {name: self._pipeline(each) for name, each in saved["own"].items()},
            {name: InputError(reason) for name, reason in saved["unfitted"].items()},
        )

    def _dump_trained(self, trained: Trained) -> dict[str, Any]:
        return {
            "baseline": self._dump_pipeline(trained.baseline),
            "shared": trained.shared and self._dump_pipeline(trained.shared),
            "own": {name: self._dump_pipeline(each) for name, each in trained.own.items()},
            "unfitted": {name: str(error) for name, error in trained.unfitted.items()},
        }

    def _dump_pipeline(self, pipeline: Pipeline) -> dict[str, Any]:
        plan, models = pipeline.plan, pipeline.models
        transforms = zip(plan.transforms, pipeline.transforms, strict=True)
        saved = {
            "spec": plan.resolved().model_dump(mode="json"),
            "task": asdict(plan.task),
            "unseen": pipeline.unseen,
            "caution": pipeline.caution,
            "transforms": [self._dump(part, state) for part, state in transforms],
        }
        if isinstance(models, FromHistories):
            return saved | {"states": [self._dump(plan.model, each) for each in models.states]}
        heads = [
            [
                {
                    "steps": fit.steps,
                    "component": fit.component,
                    "standards": self.encode(asdict(fit.standards)),
                    "state": self._dump(plan.model, fit.state),
                }
                for fit in head
            ]
            for head in models.heads
        ]
        return saved | {"scales": self.encode(asdict(models.scales)), "heads": heads}

    def _pipeline(self, saved: Any) -> Pipeline:
        task = _tasks().validate_python(saved["task"])
        plan = Plan.build(Forecaster.model_validate(saved["spec"]), task, self.registry)
        pairs = zip(plan.transforms, saved["transforms"], strict=True)
        transforms = tuple(self._restore(part, state) for part, state in pairs)
        unseen, caution = tuple(saved.get("unseen", ())), saved.get("caution", 0)
        if not plan.windowed:
            states = tuple(self._restore(plan.model, each) for each in saved["states"])
            return Pipeline(plan, transforms, FromHistories(states), unseen, caution)
        scales = self.decode(saved["scales"])
        heads = tuple(tuple(self._fit(plan, each) for each in head) for head in saved["heads"])
        models = FromWindows(Scales(tuple(scales["names"]), scales["numbers"]), heads)
        return Pipeline(plan, transforms, models, unseen, caution)

    def _fit(self, plan: Plan, saved: Any) -> Fit:
        standards = {k: Standard(**v) for k, v in self.decode(saved["standards"]).items()}
        state = self._restore(plan.model, saved["state"])
        return Fit(tuple(saved["steps"]), saved["component"], Standards(**standards), state)

    def _dump(self, part: Part[Any], state: State) -> Any:
        with part.blamed():
            return self.encode(part.plugin.dump(state))

    def _restore(self, part: Part[Any], saved: Any) -> State:
        state = self.decode(saved)
        with part.blamed():
            return part.plugin.restore(state)
