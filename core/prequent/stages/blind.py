"""Hiding from a forecaster what it could not have known."""

from dataclasses import replace

import numpy as np

from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.plugin import State
from prequent.filling import Filled
from prequent.stages.stage import Wrapper


class Blind(Wrapper):
    """Cuts each series at its last origin, before any plugin runs."""

    def inward(self, learned: State, histories: Histories) -> Histories:
        panel, origins = histories.panel.upto(histories.origins)
        filled = histories.filled if panel is histories.panel else Filled(panel)
        return Histories(filled, origins, histories.context)


class Categories(Wrapper):
    """Drops the categories that training lacks. Even as columns of zeros, they sway a model."""

    def learn(self, histories: Histories) -> State:
        return histories.panel.cut(histories.spans).unseen()

    def inward(self, learned: State, histories: Histories) -> Histories:
        panel = histories.panel.without(learned)
        task = replace(histories.task, known=panel.known_columns)
        return Histories.at(panel, histories.origins, histories.context).facing(task)

    def dump(self, state: State) -> State:
        return {"unseen": state[0], **super().dump(state)}

    def restore(self, saved: State) -> State:
        return tuple(saved["unseen"]), super().restore(saved)[1]


class Present(Wrapper):
    """At horizon 0 the target is what is estimated, so no forecast may read it."""

    def predict(self, state: State, histories: Histories) -> Forecast:
        values = np.array(histories.panel.values)
        values[:, 0] = np.nan
        panel = replace(histories.panel, values=values)
        return super().predict(state, Histories.at(panel, histories.origins, histories.context))
