import json

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from prequent import Recipe, Registry, Run
from prequent_cli.schema import run_schema

LEAST = {"data": {"target": "y"}, "horizon": 1}


@pytest.fixture(scope="module")
def validator():
    return Draft202012Validator(run_schema(Registry()))


def keys(text):
    """As an editor sees them, with dates as text."""
    return json.loads(json.dumps(LEAST | YAML(typ="safe").load(text), default=str))


def test_the_schema_is_valid_and_leaves_no_plugin_unchecked(validator):
    Draft202012Validator.check_schema(validator.schema)
    assert "#/$defs/PluginSpec" not in str(validator.schema)


@pytest.mark.parametrize(
    "text",
    [
        "forecasters: {a: ridge, b: {model: ridge}, c: {model: {name: ridge, alpha: 1e2}}}",
        "forecasters: {a: {model: ridge, transforms: log, lookahead: inputs, decomposer: null}}",
        "forecasters: {a: {model: ridge, transforms: [boxplot, {name: log, columns: y}]}}",
        "forecasters: {a: {model: {name: sklearn, estimator: Lasso, alpha: 1}}}",
        "forecasters: {a: {model: {name: ensemble, members: [ets, {model: ridge, window: 3}]}}}",
        "forecasters: {a: {model: svm, tune: {name: tpe, space: {window: {low: 1, high: 4}}}}}",
        "{metrics: mae, levels: 80, recipe: null, backtest: {test: 20%, refit: 5}}",
        "{quantiles: [0.05, 0.5], questions: {a: {total: 1}, b: {below: 3}, c: {above: -0.5}}}",
        "{quantiles: 0.9, data: {target: y, range: [0, null]}, metrics: [pinball, wql]}",
        "forecasters: {a: {model: ets, interval: model}, b: {model: ets, interval: conformal}}",
        "{metrics: {name: decay, of: mae}, backtest: {test_series: 7}}",
        "data: {target: 2020, time: 1, past: x, known: [3, z], static: null, frequency: 0.5}",
        "data: {target: y, path: [a, b], calendar: hour, reader: csv, where: {step: [7, 8]}}",
    ],
)
def test_a_valid_run_file_is_accepted(validator, text):
    Run(**keys(text))
    validator.validate(keys(text))


@pytest.mark.parametrize("name", Registry().names("recipe"))
def test_a_recipe_is_accepted(validator, name):
    validator.validate(keys(Registry().build(Recipe, name).text()))


@pytest.mark.parametrize(
    "text",
    [
        "horizn: 3",
        "data: {target: y, pats: x}",
        "data: {target: y, reader: {name: csv, nonsense: 1}}",
        "forecasters: {a: rigde}",
        "forecasters: {a: {name: ridge}}",
        "forecasters: {a: {model: stl}}",
        "forecasters: {a: {model: ensemble}}",
        "forecasters: {a: {model: ridge, widnow: 3}}",
        "forecasters: {a: {model: {name: ridge, alhpa: 1}}}",
        "forecasters: {a: {model: {name: ridge, alpha: -1}}}",
        "forecasters: {a: {model: ridge, transforms: {name: log, colums: y}}}",
        "forecasters: {a: {model: {name: ensemble, members: [{model: {name: ridge, alhpa: 1}}]}}}",
        "metrics: [mae, mea]",
        "recipe: oxigen",
        "quantiles: [5, 95]",
        "questions: {a: {totl: 1}}",
        "data: {target: y, range: [0]}",
        "forecasters: {a: {model: ridge, interval: conformel}}",
    ],
)
def test_a_mistake_is_rejected(validator, text):
    assert not validator.is_valid(keys(text))
