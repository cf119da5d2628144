"""The scores of all partitions, from what each has reported."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from prequent.contracts.metric import Metric, Outcomes, Score
from prequent.contracts.plugin import State
from prequent.discovery.part import Part
from prequent.engine.scoring import all_scores, checked_scores, scores


def tallied(metric: Part[Metric], outcomes: Outcomes) -> tuple[State, dict[str, Score]]:
    """The metric's own tally, or else its scores."""
    with metric.blamed():
        tally = metric.plugin.tally(outcomes)
    return tally, scores(metric, outcomes) if tally is None else {}


def merged_scores(
    metrics: Sequence[Part[Metric]], partitions: Sequence[Sequence[State]], some: Outcomes
) -> dict[str, Score]:
    """Each partition has `tallied` every metric."""
    by_metric = dict(zip(metrics, zip(*partitions, strict=True), strict=True))

    def merged(metric: Part[Metric], some: Outcomes) -> dict[str, Score]:
        tallies, named = zip(*by_metric[metric], strict=True)
        if tallies[0] is None:
            return _unless_no_mean(_averaged(named), metric, some)
        with metric.blamed():
            answer = metric.plugin.merged(tallies, some)
        return checked_scores(metric, answer, some.actual.shape[1], "step")

    return all_scores(metrics, some, merged)


def _averaged(parts: Sequence[Mapping[str, Score]]) -> dict[str, Score]:
    found = {}
    for label in parts[0]:
        own = [each[label] for each in parts]
        values = np.array([np.append(each.steps, each.overall) for each in own])
        counts = np.array([np.append(each.counts, each.counts.sum()) for each in own])
        counts[np.isnan(values)] = 0
        with np.errstate(invalid="ignore"):
            means = np.nansum(values * counts, axis=0) / counts.sum(axis=0)
        reason = next((f"In one partition: {each.reason}" for each in own if each.reason), None)
        total = np.sum([each.counts for each in own], axis=0)
        found[label] = Score(means[:-1], float(means[-1]), total, reason)
    return found


def _unless_no_mean(
    averaged: dict[str, Score], metric: Part[Metric], some: Outcomes
) -> dict[str, Score]:
    """Two unequal parts of a few series show which of a metric's scores are means."""
    whole, cut = scores(metric, some), len(some.series) // 3
    parts = [some.select(rows) for rows in (slice(cut), slice(cut, None))][not cut :]
    again = _averaged([scores(metric, each) for each in parts])
    reason = f"It cannot be added up over partitions, so it is of {len(some.names):,} series alone."
    return {
        label: averaged[label]
        if np.isclose(again[label].overall, score.overall, 1e-9, 0, equal_nan=True)
        else replace(score, reason=reason)
        for label, score in whole.items()
    }
