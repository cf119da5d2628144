"""The core's own values, encoded so that they come back just as they were."""

import dataclasses
import sys
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from prequent.contracts.model import Member
from prequent.discovery.part import Dumped
from prequent.errors import InputError, PluginError
from prequent.saving.states import Codec, read_task
from prequent.stages.blind import Blind
from prequent.stages.direction import Direction, Likelier
from prequent.stages.series import OrNaive
from prequent.stages.stage import descend, fitted_leaf

_PLAIN = (type(None), bool, int, float, str)
_COLLECTIONS = {each.__name__: each for each in (tuple, set, frozenset)}


class TransientError(Exception):
    """A value holds a plugin's failure, which may not happen again."""


@dataclass(frozen=True)
class Exact(Codec):
    """Raises for what would come back otherwise, such as a plugin's own NamedTuple."""

    numbers: dict[Member, int] = field(default_factory=dict)
    fits: dict[int, Member] = field(default_factory=dict)
    """Those met so far, since one fit may serve many series."""

    def encode(self, state: Any) -> Any:
        kind = type(state)
        if kind in _PLAIN:
            return state
        if kind is list:
            return [self.encode(each) for each in state]
        if kind in _COLLECTIONS.values():
            return {"collection": kind.__name__, "of": self.encode(list(state))}
        if kind in (dict, MappingProxyType):
            return {"keys": self.encode(list(state)), "values": self.encode(list(state.values()))}
        if kind is np.ndarray:
            return self._encode_array(state)
        if isinstance(state, np.generic):
            return {"scalar": self.encode(state.item()), "dtype": state.dtype.str}
        if isinstance(state, pd.DatetimeIndex):
            zone = state.tz and str(state.tz)
            times = state.tz_convert(None) if zone else state
            return {"times": self.encode(times.to_numpy()), "zone": zone, "name": state.name}
        if kind in (pd.Index, pd.RangeIndex):
            values = self.encode(state.to_numpy())
            return {"index": values, "dtype": str(state.dtype), "name": state.name}
        if isinstance(state, PluginError):
            raise TransientError
        if kind is InputError:
            return {"refusal": self.encode([state.pieces, state.key, state.place])}
        if kind is Member and not isinstance(state.model, OrNaive):
            return self._encode_shared(state)
        if kind in (bytes, Dumped, Member):
            return super().encode(state)
        values = [self.encode(getattr(state, name)) for name in _fields(kind)]
        return {"module": kind.__module__, "class": kind.__name__, "fields": values}

    def decode(self, saved: Any) -> Any:
        if not isinstance(saved, dict):
            return [self.decode(each) for each in saved] if isinstance(saved, list) else saved
        match saved:
            case {"keys": keys, "values": values}:
                return dict(zip(self.decode(keys), self.decode(values), strict=True))
            case {"collection": kind, "of": items}:
                return _COLLECTIONS[kind](self.decode(items))
            case {"transposed": array, "axes": axes}:
                return self.decode(array).transpose(axes)
            case {"cast": values, "dtype": dtype}:
                return np.array(self.decode(values), dtype)
            case {"scalar": value, "dtype": dtype}:
                return np.dtype(dtype).type(self.decode(value))
            case {"times": times, "zone": zone, "name": name}:
                index = pd.DatetimeIndex(self.decode(times), name=name)
                return index.tz_localize("UTC").tz_convert(zone) if zone else index
            case {"index": values, "dtype": dtype, "name": name}:
                return pd.Index(self.decode(values), dtype=dtype, name=name)
            case {"refusal": parts}:
                pieces, key, place = self.decode(parts)
                error = InputError(pieces, key)
                error.place = place
                return error
            case {"number": number}:
                if number not in self.fits:
                    self.fits[number] = self._decode_shared(saved)
                return self.fits[number]
            case {"module": module, "class": name, "fields": values}:
                kind = vars(sys.modules[module])[name]
                return kind(**dict(zip(_fields(kind), self.decode(values), strict=True)))
        return super().decode(saved)

    def _encode_array(self, array: Any) -> Any:
        if array.dtype.kind not in "biuf":
            values = array.view(np.int64) if array.dtype.kind in "mM" else array.tolist()
            return {"cast": self.encode(values), "dtype": array.dtype.str}
        if array.flags.c_contiguous:
            return super().encode(array)
        # The order in memory decides the order of a sum, and so its last digits.
        axes = np.argsort(np.negative(np.abs(array.strides)), kind="stable")
        laid = super().encode(array.transpose(axes))
        return {"transposed": laid, "axes": np.argsort(axes).tolist()}

    def _encode_shared(self, fit: Member) -> dict[str, Any]:
        if fit in self.numbers:
            return {"number": self.numbers[fit]}
        number = self.numbers[fit] = len(self.numbers)
        turns = any(isinstance(stage, Direction | Likelier) for stage, _ in descend(fit))
        predict = "direction" if turns else fitted_leaf(fit).task.predict
        return {"number": number, "predict": predict, **self._encode_fit(fit)}

    def _encode_fit(self, fit: Member) -> dict[str, Any]:
        if not isinstance(fit.model, Blind):
            raise TypeError("A fit that looks ahead would be restored as one that does not.")
        return super()._encode_fit(fit)

    def _decode_shared(self, saved: Any) -> Member:
        outer = replace(read_task(saved["task"]), predict=saved["predict"])
        return self._decode_fit(saved, outer)


def _fields(kind: Any) -> list[str]:
    """Of one of the core's dataclasses or NamedTuples. No other class may be named by a file."""
    if isinstance(kind, type) and kind.__module__.startswith("prequent."):
        if dataclasses.is_dataclass(kind):
            return [each.name for each in dataclasses.fields(kind)]
        if issubclass(kind, tuple):
            return list(vars(kind)["_fields"])
    raise TypeError(f"{kind!r} cannot be kept.")
