"""A window model's training rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prequent.arrays import Floats, Ints
from prequent.contracts.context import Context
from prequent.contracts.model import Windows
from prequent.panel import ranges
from prequent.windows.inputs import Batch, Inputs
from prequent.windows.standard import Standard, Standards

MAX_NUMBERS = 40_000_000
_INPUT_SAMPLE = 1024
_TARGET_SAMPLE = 2**18
FEWEST_ISSUES = 50


def training_origins(
    inputs: Inputs, lengths: Ints, steps: Sequence[int], fewest: int = FEWEST_ISSUES
) -> Ints:
    """Origins with a full history whose targets are real readings in the first `lengths` steps.

    They keep to the issue time, if that leaves the `fewest`.
    """
    panel, depth = inputs.panel, inputs.depth
    counts = np.maximum(lengths - (depth - 1) - max(steps), 0)
    origins = ranges(panel.starts + depth - 1, counts)
    real = ~np.isnan(panel.values[:, 0])
    usable = np.ones(len(real), dtype=bool)
    for step in steps:
        usable[: len(real) - step] &= real[step:]
    if panel.horizon:
        usable &= inputs.filled.target.last >= 0
    origins = origins[usable[origins]]
    if inputs.design.counts and (sold := inputs.scale(origins).unit[:, 0] > 0).any():
        # In units of its mean, a series that is all 0 has nothing to teach.
        origins = origins[sold]
    if panel.issue and not inputs.design.fed:
        # At one time of day, each input and each step always means the same hour.
        issued = np.intersect1d(origins, panel.issues, assume_unique=True)
        return issued if len(issued) >= fewest else origins
    return origins


@dataclass(frozen=True)
class LazyExamples:
    """Implements `Examples`."""

    inputs: Inputs
    origins: Ints
    steps: tuple[int, ...]
    earlier: tuple[int, ...]
    component: int | None
    standards: Standards
    context: Context

    @property
    def outputs(self) -> int:
        return len(self.steps)

    def __len__(self) -> int:
        return len(self.origins)

    def chunks(self) -> Iterator[tuple[Windows, Floats]]:
        return map(self._built, self.inputs.chunks(self.origins))

    def gather(self, cap: int | None = None) -> tuple[Windows, Floats]:
        names: list[Sequence[Sequence[str]]] = []

        def parts(windows: Windows, targets: Floats) -> Sequence[Floats]:
            names.append(windows.names)
            return windows.sequence, windows.ahead, windows.static, targets

        sequence, ahead, static, targets = self._whole(self._affordable(cap), parts)
        return Windows(sequence, ahead, static, names[0]), targets

    def matrix(self) -> tuple[NDArray[np.float32], Floats]:
        inputs, targets = self._whole(
            self._affordable(None), lambda each, targets: (each.flat.astype(np.float32), targets)
        )
        return inputs, targets

    def _affordable(self, cap: int | None) -> Ints:
        origins = self.origins
        cap = min(cap or len(origins), max(1, MAX_NUMBERS // self.inputs.width))
        if len(origins) <= cap:
            return origins
        random = np.random.default_rng(self.context.seed)
        self.context.note(f"Trained on a random sample of {cap:,} rows, to bound its cost.")
        return origins[np.sort(random.choice(len(origins), cap, replace=False))]

    def _whole(
        self, origins: Ints, parts: Callable[[Windows, Floats], Sequence[np.ndarray]]
    ) -> Sequence[np.ndarray]:
        """The `parts` of every chunk, end to end. Free cores share the chunks."""
        chunks = self.inputs.chunks(origins)
        first = parts(*self._built(chunks[0]))
        if len(chunks) == 1:
            return first
        whole = [np.empty((len(origins), *part.shape[1:]), part.dtype) for part in first]

        def fill(place: int) -> None:
            start, built = place * len(chunks[0]), first
            if place:
                built = parts(*self._built(chunks[place]))
            for into, part in zip(whole, built, strict=True):
                into[start : start + len(part)] = part

        self.context.map(fill, range(len(chunks)))
        return whole

    def _built(self, origins: Ints) -> tuple[Windows, Floats]:
        self.context.checkpoint()
        batch = Batch(self.inputs, origins)
        windows = batch.windows(self.steps, self.component, batch.happened(self.earlier))
        return (
            self.standards.apply(windows),
            self.standards.targets.apply(batch.targets(self.steps, self.component)),
        )


def fit_standards(
    inputs: Inputs,
    lengths: Ints,
    origins: Ints,
    steps: Sequence[int],
    earlier: Sequence[int],
    component: int | None,
    partial: bool,
) -> Standards:
    """Standards from the training rows: all of them for the user's columns, else a sample.

    `partial` says that there are more series, in which a column that is flat here may move.
    """
    design, panel = inputs.design, inputs.panel
    sample = Batch(inputs, spaced(origins, max(2, min(_INPUT_SAMPLE, 2**22 // inputs.width))))
    windows = sample.windows(steps, component, sample.happened(earlier))
    outputs = Standard.neutral(len(steps))
    if not design.spec.scale:
        parts = (windows.sequence, windows.ahead, windows.static)
        sequence, ahead, static = (Standard.neutral(part.shape[-1]) for part in parts)
        return Standards(sequence, ahead, static, outputs)
    if not (design.classifies or design.counts):
        chosen = spaced(origins, max(_INPUT_SAMPLE, _TARGET_SAMPLE // len(steps)))
        chunks = [Batch(inputs, each).targets(steps, component) for each in inputs.chunks(chosen)]
        fit = Standard.of_targets if len(chosen) == len(origins) else Standard.of_sample
        outputs = fit(np.concatenate(chunks))
    of_columns = Standard.of_some_columns if partial else Standard.of_columns
    known = of_columns(panel.known[ranges(panel.starts, lengths)])
    scaled = windows.sequence.shape[2] - len(panel.known_columns)
    features = len(inputs.names(component)[2])
    return Standards(
        Standard.of_sample(windows.sequence[:, :, :scaled]) + known,
        known + Standard.neutral(panel.calendar.shape[1]),
        of_columns(panel.static[lengths > 0])
        + Standard.of_sample(windows.static[:, len(panel.static_columns) : features])
        + of_columns(windows.static[:, features:]),
        outputs,
    )


def spaced(origins: Ints, most: int) -> Ints:
    if len(origins) <= most:
        return origins
    return origins[np.linspace(0, len(origins) - 1, most).astype(np.int64)]
