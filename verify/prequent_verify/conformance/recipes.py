"""Checks on a recipe's run file and published figures. They need none of its data."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from prequent import Recipe, Run
from prequent_verify.conformance.check import Check, attempt, require
from prequent_verify.conformance.subject import Subject


def recipe_checks(subject: Subject) -> Iterator[Check]:
    yield (first := attempt("run file", _run_file, subject))
    if first.passed:
        yield attempt("determinism", _determinism, subject)
        yield attempt("plugins", _plugins, subject)
        if subject.build().published:
            yield attempt("published figures", _published, subject)


def _run(subject: Subject) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.yaml")
        path.write_text(subject.build().text(), encoding="utf-8")
        return Run.from_yaml(path)


def _run_file(subject: Subject) -> str:
    name = subject.spec["name"]
    require(_run(subject).recipe == name, f"The run file needs the line `recipe: {name}`.")
    return "Its text is a run file that names the recipe."


def _determinism(subject: Subject) -> str:
    require(subject.build().text() == subject.build().text(), "Its text differs from call to call.")
    return "Its text is the same each time."


def _plugins(subject: Subject) -> str:
    run, registry = _run(subject), subject.registry
    named = [("reader", run.data.reader), *(("metric", each) for each in run.metrics)]
    for each in run.forecasters.values():
        named += [("model", each.model), ("strategy", each.strategy), ("tuner", each.tune)]
        named += [("decomposer", each.decomposer), *(("transform", t) for t in each.transforms)]
    for kind, spec in named:
        if spec:
            registry.build(registry.load(kind, spec.name), spec)
    return "The plugins that it names are installed, and take their options."


def _published(subject: Subject) -> str:
    recipe: Recipe = subject.build()
    run = _run(subject)
    models = {name.removesuffix("-lookahead") for name in run.forecasters}
    models |= {"naive", "seasonal_naive"}
    for figure in recipe.published:
        require(figure.model in models, f"{figure} is for no forecaster of the run file.")
        require((figure.step or 0) <= run.horizon, f"{figure} is for a step past the horizon.")
    return "Each figure is for a forecaster and a step of the run."
