"""Checks on a decomposer's own output, where a fault may be too slight to show in a forecast."""

import numpy as np

from prequent import Decomposer
from prequent_verify.conformance.bench import Bench
from prequent_verify.conformance.check import require_close


def independent_rows(bench: Bench) -> str:
    decomposer: Decomposer = bench.subject.build().prepare(bench.result.task)
    length = decomposer.span or 16
    sizes = np.array([[1.0], [100.0], [0.1], [10.0]])
    windows = sizes * (20 + np.random.default_rng(0).normal(size=(len(sizes), length)))
    together = decomposer.decompose(windows.copy(), length)
    for row in range(len(windows)):
        require_close(
            decomposer.decompose(windows[[row]], length)[0],
            together[row],
            "A window's components differ alone and in a batch",
        )
    return "A window's components are the same alone as in a batch."
