"""Each check on metrics, tuners, readers and recipes catches a plugin broken for it."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prequent import Metric, Published, Range, Reader, Recipe, Registry, Score, Tuner
from prequent_verify.conformance import check_plugin

COUNT = itertools.count()
RUN_FILE = "recipe: mine\ndata: {target: y}\nhorizon: 2\nforecasters: {linear: ridge}\n"


def scoring(score, **members):
    def method(self, outcomes):
        return score(outcomes)

    return type("Mine", (Metric,), {"__module__": __name__, "score": method, **members})


def mae(outcomes):
    return Score.mean(np.abs(outcomes.error))


def searching(search):
    class Mine(Tuner):
        def search(self, evaluate, seed):
            lowest = {k: v.low if isinstance(v, Range) else v[0] for k, v in self.space.items()}
            search(self.space, evaluate, lowest)

    return Mine


def reading(read):
    class Mine(Reader):
        def read(self, path, columns):
            return read(path)

    return Mine


def writing(text, *figures):
    class Mine(Recipe):
        published = figures

        def text(self):
            return text()

    return Mine


def until_one_works(space, evaluate, lowest):
    while evaluate([lowest]) == [np.inf]:
        pass


METRICS = [
    (scoring(lambda outcomes: 1.0), "shapes"),
    (scoring(lambda outcomes: Score.mean(outcomes.error + next(COUNT))), "determinism"),
    (scoring(lambda o: replace(mae(o), overall=1 / float(np.ptp(o.forecast)))), "constant input"),
    (scoring(lambda o: replace(mae(o), overall=o.training[0][9])), "short input"),
    (scoring(lambda o: replace(mae(o), overall=o.error.mean())), "gaps"),
    (scoring(lambda o: Score.mean(np.abs(np.nan_to_num(o.actual) - o.forecast))), "gaps"),
    (scoring(lambda o: mae(replace(o, actual=np.nan_to_num(o.actual, False)))), "untouched inputs"),
    (scoring(mae, loss=lambda self, outcomes: outcomes.error.ravel()), "losses"),
    (scoring(mae, better="higher"), "ranking"),
]
TUNERS = [
    (searching(lambda space, evaluate, lowest: None), "shapes"),
    (searching(lambda _, evaluate, lowest: evaluate([lowest | {"window": 5}])), "within the space"),
    (searching(lambda _, evaluate, lowest: evaluate([lowest] * (1 + next(COUNT)))), "determinism"),
    (searching(until_one_works), "constant input"),
    (searching(lambda space, evaluate, low: (evaluate([low]), [*space][1])), "short input"),
    (searching(lambda s, evaluate, low: (evaluate([low]), s["anchor"].pop())), "untouched inputs"),
]
READERS = [
    (reading(lambda path: pd.DataFrame()), "missing file"),
    (reading(pd.read_csv), "empty file"),
    (reading(pd.read_csv), "foreign file"),
    (reading(lambda path: pd.DataFrame({"y": [1]})), "foreign file"),
    (reading(lambda path: pd.read_csv(path).to_numpy()), "shapes"),
    (reading(lambda path: pd.read_csv(path) + next(COUNT)), "determinism"),
    (reading(lambda path: path.write_text("")), "untouched inputs"),
]
RECIPES = [
    (writing(lambda: "horizon: 2"), "run file"),
    (writing(lambda: RUN_FILE.replace("mine", "another")), "run file"),
    (writing(lambda: f"{RUN_FILE}seed: {next(COUNT)}"), "determinism"),
    (writing(lambda: RUN_FILE.replace("ridge", "rigde")), "plugins"),
    (writing(lambda: RUN_FILE, Published("lstm", "mae", 1)), "published figures"),
    (writing(lambda: RUN_FILE, Published("linear", "mae", 1, step=3)), "published figures"),
]


def failures(plugin, folder):
    registry, sample = Registry(), folder / "sample.csv"
    registry.add("mine", plugin)
    sample.write_text("t,y\n1,2\n")
    given = sample if plugin.kind == "reader" else None
    checks = check_plugin(plugin.kind, "mine", registry=registry, sample=given)
    assert sample.read_text() == "t,y\n1,2\n"
    return [each.name for each in checks if not each.passed]


@pytest.mark.parametrize(("plugin", "check"), METRICS + TUNERS + READERS + RECIPES)
def test_a_broken_plugin_fails_the_check_for_its_fault(plugin, check, tmp_path):
    assert check in failures(plugin, tmp_path)


@pytest.mark.parametrize(
    "plugin",
    [
        scoring(mae),
        searching(lambda space, evaluate, lowest: evaluate([lowest])),
        writing(lambda: RUN_FILE, Published("linear", "mae", 1, step=2)),
    ],
)
def test_the_plugins_that_were_broken_pass_when_whole(plugin, tmp_path):
    assert failures(plugin, tmp_path) == []
