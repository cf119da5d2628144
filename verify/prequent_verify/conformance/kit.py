"""Which checks each kind of plugin gets."""

from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from prequent import InputError, Registry
from prequent_verify.conformance import (
    decomposers,
    metrics,
    reconcilers,
    runs,
    strategies,
    transforms,
    tuners,
)
from prequent_verify.conformance.bench import Bench
from prequent_verify.conformance.check import Check, attempt
from prequent_verify.conformance.readers import reader_checks
from prequent_verify.conformance.recipes import recipe_checks
from prequent_verify.conformance.subject import Subject

Tests = dict[str, Callable[[Bench], str]]


def check_plugin(
    kind: str,
    name: str,
    options: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
    *,
    sample: str | PathLike[str] | None = None,
) -> list[Check]:
    """Try a plugin against its contract. Checks that do not apply are left out.

    A required option that is not given takes the first of its field's `examples`. `sample` is a
    file that a reader should read. Raises `InputError` for a wrong name or option.
    """
    subject = Subject.of(kind, name, options or {}, registry or Registry())
    if sample is not None and kind != "reader":
        raise InputError(f"A sample file is for readers. Check a {kind} without one.")
    if sample is not None and not Path(sample).is_file():
        raise InputError(f"There is no sample file {sample}. Check the path.")
    if kind == "reader":
        return list(reader_checks(subject, None if sample is None else Path(sample)))
    return list(recipe_checks(subject) if kind == "recipe" else _run_checks(subject))


def assert_conforms(
    kind: str,
    name: str,
    options: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
    *,
    sample: str | PathLike[str] | None = None,
) -> None:
    """`check_plugin` for a test: raises `AssertionError` with every check that failed."""
    __tracebackhide__ = True
    checks = check_plugin(kind, name, options, registry, sample=sample)
    if failed := [f"  {each.name}: {each.detail}" for each in checks if not each.passed]:
        raise AssertionError("\n".join([f"The {kind} {name!r} breaks its contract:", *failed]))


def _run_checks(subject: Subject) -> Iterator[Check]:
    benches: list[Bench] = []

    def shapes() -> str:
        benches.append(Bench.accepted_by(subject))
        return "In a backtest on two series with gaps, what it returns is well formed."

    first = attempt("shapes", shapes)
    if not first.passed:
        # Nothing more can be learned of a plugin that does not run. A write may be why it does not.
        yield attempt("untouched inputs", subject.untouched) if subject.writes else first
        return
    yield first
    for name, test in _tests(benches[0]).items():
        yield attempt(name, test, benches[0])


def _tests(bench: Bench) -> Tests:
    subject, live = bench.subject, runs.Live(bench)
    any_run: Tests = {
        "determinism": runs.determinism,
        "constant input": runs.constant_input,
        "short input": runs.short_input,
    }
    forecasting = any_run | {
        "no look-ahead": runs.no_lookahead,
        "independent rows": lambda _: live.independent_rows(),
        "saving and loading": lambda _: live.saving(),
    }
    # Last, so that it has seen the calls of all the others.
    untouched: Tests = {"untouched inputs": lambda _: subject.untouched()}
    ranks: Tests = {"ranking": metrics.ranking} if getattr(subject.build(), "better", None) else {}
    quantiles: Tests = {}
    if subject.kind == "model" and runs.gives_quantiles(own := bench.own_quantiles()):
        quantiles["own quantiles"] = lambda _: runs.own_quantiles(own)
    gap: Tests = {}
    if bench.result.task.horizon:
        gap["under a gap"] = strategies.gap if subject.kind == "strategy" else runs.gap
    by_kind: dict[str, Tests] = {
        "model": forecasting | gap | quantiles | untouched,
        "interval": forecasting | gap | untouched,
        "feature": forecasting | gap | untouched,
        "reconciler": {
            **any_run,
            "saving and loading": lambda _: live.saving(),
            "forecasts that add up": reconcilers.already_coherent,
            "independent columns": reconcilers.independent_columns,
            "changed series": reconcilers.changed_series,
            "few errors": reconcilers.few_errors,
            **untouched,
        },
        "loader": forecasting | {"same from its table": runs.same_from_table} | untouched,
        "strategy": forecasting | gap,
        "decomposer": forecasting | {"independent rows": decomposers.independent_rows} | untouched,
        "transform": {
            **forecasting,
            "no look-ahead": transforms.no_lookahead,
            "inversion": transforms.inversion,
            "unseen series": transforms.unseen_series,
            **untouched,
        },
        "metric": any_run | {"losses": metrics.losses, "gaps": metrics.gaps} | ranks | untouched,
        "tuner": {
            "within the space": tuners.within_space,
            "determinism": tuners.determinism,
            "constant input": tuners.constant_input,
            "short input": tuners.short_input,
            "untouched inputs": tuners.untouched,
        },
        "observer": {"a live fit": runs.observed_fit, "short input": runs.short_input},
    }
    return by_kind[subject.kind]
