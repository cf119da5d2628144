"""A model that writes a line for each fit, so that fits in any process can be counted."""

import os
import signal
from pathlib import Path

import numpy as np

import prequent


class Tallied(prequent.HistoryModel):
    """The mean of the last `span` steps, with noise. Any file `log`.stop holds when to die."""

    log: str
    span: int = 3

    def fit(self, histories, context):
        log, stop = Path(self.log), Path(f"{self.log}.stop")
        if stop.exists() and fits(log) >= int(stop.read_text()):
            stop.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        with log.open("a") as file:
            file.write("\n")
        context.note(f"The span is {self.span}.")
        context.epoch(1, float(histories.lengths.sum()))
        return np.random.default_rng(context.seed).normal(0, 0.01)

    def predict(self, state, histories):
        recent = histories.filled.target.trailing(histories.origins, self.span)
        return np.tile(recent.mean(axis=1)[:, None] + state, len(histories.task.steps))


def fits(log):
    return len(Path(log).read_text()) if Path(log).exists() else 0


@prequent.hookimpl
def prequent_models():
    return {"tallied": Tallied}
