"""What a forecaster learns from the whole table, before each partition is forecast.

A pooled model is fitted on the sample. Each partition then adds what is learned of one series
alone: its scale, or the whole of a model of its own. A model that learns from sums gets those of
every partition.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

from prequent.contracts.context import Context
from prequent.contracts.histories import Histories
from prequent.contracts.interval import Interval
from prequent.contracts.model import Member
from prequent.contracts.plugin import State
from prequent.discovery.identity import fingerprint
from prequent.discovery.part import Part
from prequent.engine.distribution import interval_of
from prequent.engine.driver import calibration, inner_backtest, or_naive, run_fold
from prequent.engine.folds import Cohort, Fold
from prequent.engine.jobs import setting
from prequent.engine.tuning import tuned_by_cohort
from prequent.events import Epoch
from prequent.panel import Panel
from prequent.partitioned.outline import Outline
from prequent.partitioned.spreading import spread
from prequent.spec.forecaster import Forecaster
from prequent.stages.build import build
from prequent.stages.series import Batched, OrNaive, Pooled, for_histories
from prequent.stages.stage import Wrapper, descend, fitted_leaf, having, leaf_of, own, with_leaf
from prequent.stages.windowed import Windowed

Laid = Callable[[Any], tuple[Panel, Sequence[Cohort]]]
"""Loads a partition, and lays out its folds."""


@dataclass(frozen=True, eq=False)
class Lesson:
    fits: Sequence[Sequence[Member]]
    """By cohort and fold. Of a model for each series, they hold nothing yet."""
    interval: Part[Interval] | None
    calibrations: Sequence[State]
    """By cohort."""


def passes(spec: Forecaster, context: Context) -> int:
    """How often a forecaster goes through the partitions."""
    return 1 + _sums_up(build(spec, context.task, context.registry))


def taught(
    spec: Forecaster,
    outline: Outline,
    sample: Panel,
    cohorts: Sequence[Cohort],
    laid: Laid,
    items: Sequence[Any],
    about: Any,
    context: Context,
    on_job: Callable[[], None] | None = None,
) -> Lesson:
    """`cohorts` are the `sample`'s, and `about` says all that they and `laid` follow from."""
    interval = interval_of(spec, context.task, context.registry)
    specs = tuned_by_cohort(spec, sample, cohorts, context, inner_backtest)
    models = [_built(each, context) for each in specs]
    folds = [(each, fold) for each, cohort in zip(models, cohorts, strict=True) for fold in cohort]

    def fit(item: tuple[Pooled, Fold]) -> Member:
        model, fold = item
        if isinstance(model, Batched) and fold.own.any():
            model = model.but(like=for_histories(Histories.first(sample, fold.own, context)))
        if type(model) is not Pooled:
            return Member(or_naive(model, sample, fold, context), {})
        quiet = context.telling(lambda event: fold is cohorts[-1][0] or type(event) is not Epoch)
        return run_fold(model, sample, replace(fold, origins=fold.origins[:0]), quiet)[0]

    def calibrate(place: int) -> State:
        training = sample.cut(cohorts[place][0].pooled)
        return calibration(specs[place], training, context, interval, None)[0]

    fits, calibrations = context.workers.both(
        lambda: context.map(fit, folds),
        lambda: context.map(calibrate, range(len(cohorts) if interval else 0)),
    )
    if any(map(_sums_up, models)):
        keys = keyed(_sums, (specs, models, about), outline, context)
        totals: list[State] = [None] * len(fits)

        def add(sums: Sequence[State]) -> None:
            totals[:] = map(_merged, fits, totals, sums)

        spread(context, partial(_sums, laid, fits), items, keys, on_job, add)
        fits = list(map(_solved, fits, totals))
    each = iter(fits)
    return Lesson([[next(each) for _ in cohort] for cohort in cohorts], interval, calibrations)


def keyed(work: Any, about: Any, outline: Outline, context: Context) -> list[Any]:
    """For each partition, all that some work on it depends on."""
    key = fingerprint((work, about, outline.digest, setting(context)))
    return [(key, place) for place in range(len(outline.loads))]


def added(fit: Member, panel: Panel, fold: Fold, context: Context) -> list[State]:
    """What these series add to a fit, if any of them has steps to train on."""
    lengths = fold.pooled if None in fit.state else fold.own
    return [own(fit, Histories.first(panel, lengths, context))] if lengths.any() else []


def _built(spec: Forecaster, context: Context) -> Pooled:
    model = build(spec, context.task, context.registry)
    if type(model) is Pooled and getattr(leaf_of(model).model.plugin, "batched", False):
        # Even if pooled, it knows only the series that it was fitted on.
        return _built(spec.model_copy(update={"pool": False}), context)
    return model


def _sums_up(model: Pooled) -> bool:
    return type(model) is Pooled and isinstance(leaf := leaf_of(model), Windowed) and leaf.sums_up


def _sums(laid: Laid, fits: Sequence[Member], item: Any, context: Context) -> list[State]:
    (panel, cohorts), context = laid(item), context.muted()

    def of(fit: Member, fold: Fold) -> State:
        whole = cast(OrNaive, fit.model)
        if not (
            _sums_up(whole.inner) and isinstance(fit.state[None], Member) and fold.pooled.any()
        ):
            return None
        histories = Histories.first(panel, fold.pooled, context).facing(whole.task)
        *wrappers, (leaf, learned) = descend(having(fit, [own(fit, histories)]).state[None])
        for stage, state in wrappers:
            histories = cast(Wrapper, stage).taught(state[0], histories)
        return cast(Windowed, leaf).sums(learned, histories)

    return list(map(of, fits, (fold for cohort in cohorts for fold in cohort)))


def _merged(fit: Member, total: State, sums: State) -> State:
    if total is None or sums is None:
        return total or sums
    return cast(Windowed, fitted_leaf(fit.state[None])).merged(total, sums)


def _solved(fit: Member, total: State) -> Member:
    if total is None:
        return fit
    solved = with_leaf(fit.state[None], lambda leaf, state: leaf.solved(state, total))
    return Member(fit.model, {None: solved})
