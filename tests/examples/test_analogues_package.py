import runpy
from pathlib import Path

import prequent
from prequent_verify.conformance import assert_conforms

SOURCE = Path(__file__).parents[2] / "examples/prequent-analogues/src/prequent_analogues"


def test_the_example_plugin_keeps_the_contract():
    registry = prequent.Registry()
    for name, plugin in runpy.run_path(SOURCE / "__init__.py")["prequent_models"]().items():
        registry.add(name, plugin)
    assert_conforms("model", "analogues", registry=registry)
