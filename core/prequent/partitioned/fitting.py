"""Fitting one forecaster on every partition, for a live forecast."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from prequent.arrays import Ints
from prequent.contracts.context import Context
from prequent.contracts.histories import Histories
from prequent.contracts.model import Member
from prequent.contracts.plugin import State
from prequent.engine.checks import check_future
from prequent.engine.distribution import asking, interval_of
from prequent.engine.folds import Cohort, Fold, at_issue, issued
from prequent.engine.holding import Trained
from prequent.engine.limits import shown
from prequent.engine.profile import profiled, tabled
from prequent.errors import Failure
from prequent.events import Epoch
from prequent.panel import Panel
from prequent.partitioned.lessons import added, keyed, taught
from prequent.partitioned.outline import Load, Outline, trained_on
from prequent.partitioned.spreading import spread
from prequent.spec.forecaster import Forecaster
from prequent.stages.build import build
from prequent.stages.stage import having


def fitted_on(outline: Outline, spec: Forecaster, context: Context) -> Trained:
    task = asking(interval_of(spec, context.task, context.registry), context.task)
    context, laid = replace(context, task=task), partial(_laid, task.issue)
    lesson = taught(
        spec, outline, *laid(lambda: outline.sample), laid, outline.loads, None, context
    )
    ((fit,),) = lesson.fits
    keys = keyed(_fitted, (spec, build(spec, task, context.registry)), outline, context)
    found = spread(context, partial(_fitted, fit), outline.loads, keys)
    owns, facts, labels, numbers = zip(*found, strict=True)
    member = having(fit, owns)
    failures = [each for each in member.state.values() if isinstance(each, Failure)]
    if len(failures) == len(member.state):
        raise failures[0]
    if lesson.interval and lesson.interval.plugin.passes_through:
        # A model that gives no quantiles is found out now, and not once it is saved.
        some = issued(outline.shown, task.issue)
        if failure := member.forecast(Histories.at(some, some.ends - 1, context.muted())).failure:
            raise failure
    profile = pd.concat(map(tabled, labels, numbers))
    calibration = lesson.calibrations[0] if lesson.interval else None
    ends, facts_by_name = (
        dict(zip(outline.names, each.tolist(), strict=True))
        for each in (outline.ended, np.concatenate(facts))
    )
    return Trained(member, calibration, None, ends, facts_by_name, profile)


def check_futures(outline: Outline, issue: str | None, context: Context) -> None:
    if outline.sample.known_columns:
        spread(context, partial(_check_future, issue), outline.loads)


def _check_future(issue: str | None, load: Load, context: Context) -> None:
    check_future(at_issue(issued(load(), issue))[0])


def _laid(issue: str | None, load: Load) -> tuple[Panel, list[Cohort]]:
    panel = issued(trained_on(load), issue)
    return panel, [[Fold.everything(panel)]]


def _fitted(fit: Member, load: Load, context: Context) -> tuple[State, Ints, State, State]:
    panel, ((fold,),) = _laid(context.task.issue, load)
    (own,) = added(fit, panel, fold, context.telling(lambda event: not isinstance(event, Epoch)))
    profile = profiled(panel)
    return own, shown(panel, panel.ends - 1), profile.index.tolist(), profile.to_numpy()
