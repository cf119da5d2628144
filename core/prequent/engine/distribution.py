"""From a forecaster's output to what is reported, in a backtest and live: quantiles and answers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.forecast import Forecast
from prequent.contracts.histories import Histories
from prequent.contracts.interval import Distribution, Interval
from prequent.contracts.metric import Answer, Outcomes
from prequent.contracts.model import Model
from prequent.contracts.plugin import Plugins, Question, State, Task
from prequent.discovery.part import Part
from prequent.engine.coherence import Coherence
from prequent.engine.limits import Limits
from prequent.errors import PluginError
from prequent.spec.forecaster import Forecaster
from prequent.spec.section import PluginSpec

FORECASTS_AT_ONCE = 2**20
"""Origins times steps that an interval method gets in one call, if that keeps series whole."""
_STEPS_AT_ONCE = 2**11
"""Origins times steps whose paths are held together."""
_COHERENT_VALUES = 2**24
_COHERENT_PATHS = (100, 1024)
"""The fewest and the most paths of a hierarchy, for which all series' are held together."""


def interval_of(spec: Forecaster, task: Task, registry: Plugins) -> Part[Interval] | None:
    """The forecaster's interval method, if the task has a use for one."""
    named = spec.interval or usual_interval(spec, task, registry)
    interval: Part[Interval] = Part.build(registry, Interval, named, "interval")
    used = task.probabilities or task.questions or task.predict == "direction"
    return interval.prepared(task) if used else None


def usual_interval(spec: Forecaster, task: Task, registry: Plugins) -> PluginSpec:
    """For a forecaster that names none. A tuner may put another model in this one's place."""
    model: Part[Model] = Part.build(registry, Model, spec.model, "model")
    plain = task.horizon and task.predict == "value" and not task.questions
    own = model.plugin.calibrated(registry) and plain and not (spec.decomposer or spec.tune)
    return PluginSpec(name="model" if own else "conformal")


def asking(interval: Part[Interval] | None, task: Task) -> Task:
    """The task as the model gets it under this interval method."""
    return replace(task, own_quantiles=bool(interval and interval.plugin.passes_through))


def beside(actual: Outcomes, forecast: Forecast, task: Task, limits: Limits) -> Outcomes:
    """What happened, with a forecaster's own output. Its point is kept within the range."""
    own = () if forecast.quantiles is None else np.moveaxis(forecast.quantiles, 2, 0)
    return replace(
        actual,
        forecast=limits.clipped(forecast.point),
        fallback=forecast.failed,
        quantiles=dict(zip(task.probabilities, own, strict=False)),
        paths=forecast.paths,
        probability=forecast.probability,
    )


def distributed(
    interval: Part[Interval],
    states: Iterable[tuple[State, Ints]],
    histories: Histories,
    outcomes: Outcomes,
    limits: Limits,
    wanted: Ints | None = None,
    coherence: Coherence | None = None,
) -> Outcomes:
    """The `wanted` rows as the interval method has them. Each state serves the series beside it."""
    task = replace(histories.task, own_quantiles=False)
    kept = outcomes if wanted is None else outcomes.select(wanted)
    wanted = np.arange(len(histories)) if wanted is None else wanted
    quantiles = np.empty((len(task.probabilities), *kept.forecast.shape))
    answers = np.full((len(task.questions), 1 + len(task.probabilities), len(wanted)), np.nan)
    chances = np.empty(kept.forecast.shape) if task.predict == "direction" else None
    place_of = np.full(len(histories), -1)
    place_of[wanted] = np.arange(len(wanted))
    waiting: list[tuple[Ints, Distribution]] = []
    for state, served, block in _blocks(states, histories, outcomes.series):
        rows = np.flatnonzero(place_of[served] >= 0)
        places, own = place_of[served[rows]], limits.select(served[rows])
        given = (state, block, outcomes.select(served))
        with interval.blamed():
            if chances is not None:
                chances[places] = interval.plugin.chances(*given)[rows]
                continue
            distribution = interval.plugin.predict(*given)
            if coherence:
                waiting.append((served, distribution))
                continue
            found = np.asarray(distribution.quantiles(rows), np.float64)
            if found.shape != (len(rows), len(task.steps), len(quantiles)) or np.isinf(found).any():
                raise PluginError(f"{interval} did not give each quantile of each forecast.")
            quantiles[:, places] = np.moveaxis(own.rounded(_uncrossed(found)), 2, 0)
            for some, paths in _paths(distribution, rows, own, task):
                histories.context.checkpoint()
                answers[:, :, places[some]] = [
                    _answer(each, paths, task) for each in task.questions
                ]
    if coherence:
        with interval.blamed():
            for rows, paths, unknown in _coherent(
                coherence, waiting, histories, outcomes.forecast, wanted, limits
            ):
                places = place_of[rows]
                for place, question in enumerate(task.questions):
                    answers[place][:, places] = _answer(question, paths, task)
                paths.sort()
                quantiles[:, places] = _picked(paths, task)
                quantiles[:, places[unknown]] = answers[:, 1:, places[unknown]] = np.nan
    for probability, each in zip(task.probabilities, quantiles, strict=True):
        if lacking := np.isnan(each).sum():
            histories.note(
                f"{lacking:,} of {each.size:,} forecasts have no {task.naming(probability)}, "
                f"which takes {interval.plugin.needs(probability)}."
            )
    return reported(kept, task, list(quantiles), list(answers), chances)


def reported(
    outcomes: Outcomes,
    task: Task,
    quantiles: list[Floats],
    answers: list[Floats],
    chances: Floats | None,
) -> Outcomes:
    """With `(n, steps)` for each probability, and `(1 + probabilities, n)` for each question."""
    by_probability = dict(zip(task.probabilities, quantiles, strict=True))
    return replace(
        outcomes,
        quantiles=by_probability,
        bounds=task.bounds(by_probability),
        paths=None,
        probability=chances,
        answers={
            question.name: Answer(
                question,
                question.of(outcomes.actual),
                mean,
                dict(zip(task.probabilities, rest, strict=True)),
            )
            for question, (mean, *rest) in zip(task.questions, answers, strict=True)
        },
    )


def _blocks(
    states: Iterable[tuple[State, Ints]], histories: Histories, series: Ints
) -> Iterator[tuple[State, Ints, Histories]]:
    size = max(1, FORECASTS_AT_ONCE // len(histories.task.steps))
    for state, its in states:
        served = np.flatnonzero(np.isin(series, its))
        for rows, block in histories.select(served).blocks(size):
            yield state, served[rows], block


def _uncrossed(quantiles: Floats) -> Floats:
    """Sorted along the last axis, with those that are missing left in their places."""
    ordered, real = np.sort(quantiles), ~np.isnan(quantiles)
    if not real.all():
        ordered[real], ordered[~real] = ordered[~np.isnan(ordered)], np.nan
    return ordered


def _paths(
    distribution: Distribution, rows: Ints, limits: Limits, task: Task
) -> Iterator[tuple[slice, Floats]]:
    size = max(1, _STEPS_AT_ONCE // len(task.steps))
    for first in range(0, len(rows) if task.questions else 0, size):
        some = slice(first, first + size)
        yield some, limits.select(some).rounded(distribution.paths(rows[some]))


def _coherent(
    coherence: Coherence,
    blocks: list[tuple[Ints, Distribution]],
    histories: Histories,
    point: Floats,
    wanted: Ints,
    limits: Limits,
) -> Iterator[tuple[Ints, Floats, Mask]]:
    """Each origin's rows, `(series, steps, samples)` paths that add up, and which lack spread."""
    steps = len(histories.task.steps)
    size = max(1, _STEPS_AT_ONCE // steps)
    coupling, whole = coherence.coupling, bool(histories.task.questions)
    matcher = lru_cache(1)(lambda each, samples: coupling.matcher(each.names, samples, whole))
    for rows, hierarchy, revised in coherence.at(histories, wanted):
        samples = int(np.clip(_COHERENT_VALUES // (len(rows) * steps), *_COHERENT_PATHS))
        matched = matcher(hierarchy, samples)
        paths, parts = np.empty((len(rows), steps, samples)), limits.select(rows[: hierarchy.parts])
        unknown = np.zeros(len(rows), bool)
        for served, distribution in blocks:
            first, stop = rows.searchsorted([served[0], served[-1] + 1]).tolist()
            for some in (slice(at, min(at + size, stop)) for at in range(first, stop, size)):
                histories.context.checkpoint()
                own = distribution.paths(served.searchsorted(rows[some]))
                # A series too new to have a spread must not cost the others theirs.
                unknown[some] = np.isnan(own).any(axis=(1, 2))
                paths[some] = matched(
                    some, np.where(np.isnan(own), point[rows[some], :, None], own)
                )
        for step in range(steps):
            paths[:, step] = hierarchy.summed(parts.rounded(parts.lifted(revised(paths[:, step]))))
        yield rows, paths, unknown


def _picked(ordered: Floats, task: Task) -> Floats:
    """`(probabilities, ...)`: the quantiles of values that rise along the last axis."""
    ranks = np.ceil(np.array(task.probabilities) * ordered.shape[-1] - 1e-9).astype(np.int64) - 1
    return np.moveaxis(ordered[..., ranks], -1, 0)


def _answer(question: Question, paths: Floats, task: Task) -> Floats:
    """`(1 + probabilities, n)`: the mean over the paths, then for a total its quantiles."""
    values = question.of(paths)
    spread = np.quantile(values, task.probabilities, axis=1, method="inverted_cdf")
    return np.vstack([values.mean(axis=1), spread if question.kind == "total" else spread * np.nan])
