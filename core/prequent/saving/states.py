"""States and fitted forecasters as JSON, with their arrays and bytes set aside."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from prequent.contracts.model import Member
from prequent.contracts.plugin import Plugins, State, Task
from prequent.discovery.part import Dumped
from prequent.errors import InputError
from prequent.spec.forecaster import Forecaster
from prequent.stages.build import build
from prequent.stages.series import Members, OrNaive
from prequent.stages.stage import fitted_leaf, settled


@cache
def _tasks() -> TypeAdapter[Task]:
    return TypeAdapter(Task)


def read_task(saved: Any) -> Task:
    return _tasks().validate_python(saved)


@dataclass(frozen=True)
class Codec:
    """Numbers, text and lists stand as they are; anything else is `{its type: its content}`."""

    registry: Plugins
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
            self.arrays[name] = np.asarray(state, order="C")
            return {"array": name}
        if isinstance(state, bytes | bytearray):
            self.blobs.append(bytes(state))
            return {"bytes": len(self.blobs) - 1}
        if isinstance(state, Dumped):
            with state.part.blamed():
                return self.encode(state.part.plugin.dump(state.state))
        if isinstance(state, Member) and isinstance(state.model, OrNaive):
            return {"member": self._encode_member(state.model, state.state)}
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
                return self._decode_member(content)
        return saved

    def _encode_member(self, model: OrNaive, members: Members) -> dict[str, Any]:
        served: dict[Member, list[str | None]] = {}
        for name, each in members.items():
            if isinstance(each, Member):
                served.setdefault(each, []).append(name)
        return {
            "task": asdict(model.task),
            "naive": self._encode_fit(model.naive),
            "fits": [{"series": names, **self._encode_fit(fit)} for fit, names in served.items()],
            "unfitted": {k: str(v) for k, v in members.items() if not isinstance(v, Member)},
        }

    def _decode_member(self, saved: Any) -> Member:
        task = read_task(saved["task"])
        members: Members = {name: InputError(why) for name, why in saved["unfitted"].items()}
        for fit in saved["fits"]:
            members |= dict.fromkeys(fit["series"], self._decode_fit(fit, task))
        model = build(Forecaster.model_validate(saved["fits"][0]["spec"]), task, self.registry)
        naive = self._decode_fit(saved["naive"], task)
        return Member(OrNaive(inner=model, naive=naive, task=task), members)

    def _encode_fit(self, fit: Member) -> dict[str, Any]:
        """The keys that `build` makes its stages from, and what those learned."""
        return {
            "spec": Forecaster.model_construct(**settled(fit)).model_dump(mode="json"),
            "task": asdict(fitted_leaf(fit).task),
            "state": self.encode(fit.model.dump(fit.state)),
        }

    def _decode_fit(self, saved: Any, outer: Task) -> Member:
        task = replace(read_task(saved["task"]), predict=outer.predict)
        stage = build(Forecaster.model_validate(saved["spec"]), task, self.registry).inner
        return Member(stage, stage.restore(self.decode(saved["state"])))
