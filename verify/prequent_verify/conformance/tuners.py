"""Checks on what a tuner proposes, against a made-up loss."""

import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from prequent import InputError, Range, Tuner
from prequent_verify.conformance.bench import Bench
from prequent_verify.conformance.check import require

_MOST_TRIALS = 100_000

Proposal = dict[str, Any]


def within_space(bench: Bench) -> str:
    tuner = _tuner(bench)
    space = tuner.model_copy(deep=True).space
    for proposal in _proposals(tuner):
        require(proposal.keys() == space.keys(), f"{proposal} does not set the space's options.")
        for option, value in proposal.items():
            require(_holds(space[option], value), f"{option} = {value!r} is outside the space.")
    return "Every proposal lies in the space."


def determinism(bench: Bench) -> str:
    same = _proposals(_tuner(bench)) == _proposals(_tuner(bench))
    require(same, "Two searches with one seed made different proposals.")
    return "Two searches with one seed agree."


def untouched(bench: Bench) -> str:
    tuner = _tuner(bench)
    before = tuner.model_dump()
    _proposals(tuner)
    require(tuner.model_dump() == before, "`search` changed the space. Work on a copy.")
    return "The space stays as it was."


def constant_input(bench: Bench) -> str:
    _proposals(_tuner(bench), lambda _: 1.0)
    _proposals(_tuner(bench), lambda _: math.inf)
    return "It ends when all trials score alike, and when all fail."


def short_input(bench: Bench) -> str:
    try:
        tuner = _tuner(bench, space={"window": [4]})
        _proposals(tuner)
    except InputError as error:
        return f"A space of one point is refused: {error.problem}"
    return "It takes a space of one point."


def _tuner(bench: Bench, **options: Any) -> Tuner:
    tuner: Tuner = bench.subject.build(**options).prepare(bench.result.task)
    return tuner


def _rugged(proposal: Proposal) -> float:
    return zlib.crc32(repr(proposal).encode()) / 2**32


def _proposals(tuner: Tuner, loss: Callable[[Proposal], float] = _rugged) -> list[Proposal]:
    made: list[Proposal] = []

    def evaluate(proposals: Sequence[Mapping[str, Any]]) -> list[float]:
        made.extend(map(dict, proposals))
        require(len(made) <= _MOST_TRIALS, f"It was still searching after {_MOST_TRIALS:,} trials.")
        return [loss(dict(each)) for each in proposals]

    tuner.search(evaluate, 0)
    require(made, "It proposed nothing.")
    return made


def _holds(values: Range | list[Any], value: Any) -> bool:
    if not isinstance(values, Range):
        return value in values
    strides = (value - values.low) / (values.step or 1)
    free = not values.step and not values.whole
    return values.low <= value <= values.high and (free or abs(strides - round(strides)) < 1e-6)
