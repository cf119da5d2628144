"""Backtesting all of a run's forecasters side by side."""

import itertools
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from prequent.arrays import Floats
from prequent.backtesting.folds import Cohort
from prequent.backtesting.intervals import Calibration, bounds, shortfall
from prequent.backtesting.journal import Journal
from prequent.backtesting.rolling import cohort_plans, roll
from prequent.backtesting.scoring import scores
from prequent.contracts.metric import Metric, Outcomes, Score
from prequent.data.panel import Panel
from prequent.discovery.part import Part
from prequent.errors import CancelledError, PluginError, reason
from prequent.events import Finished, Progress
from prequent.fitting.plan import Plan
from prequent.fitting.session import Session
from prequent.fitting.trained import Trained

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1.0
"""How long a cancelled run waits for its fits to reach a checkpoint."""


@dataclass(frozen=True)
class Entry:
    """One forecaster's finished backtest."""

    outcomes: Outcomes
    scores: Mapping[str, Score]
    fit: Trained
    seconds: float


@dataclass(frozen=True)
class Contest:
    session: Session
    journal: Journal
    panel: Panel
    cohorts: Sequence[Cohort]
    truth: Outcomes
    metrics: Sequence[Part[Metric]]

    def run(self, plans: Mapping[str, Plan]) -> dict[str, Entry | Exception]:
        """Each forecaster's entry, or what stopped it. One's failure leaves the others running."""
        ended: dict[str, Entry | Exception] = {}
        faults: list[BaseException] = []

        def enter(name: str) -> None:
            ended[name] = self._entered(name, plans[name])

        def enter_all() -> None:
            try:
                self.session.workers.map(enter, plans)
            except CancelledError:
                pass
            except BaseException as fault:
                faults.append(fault)

        for name in plans:
            self.journal(Progress(name, 0, sum(map(len, self.cohorts))))
        # In a thread of its own, so that a fit which never reaches a checkpoint can be left behind.
        thread = threading.Thread(target=enter_all, name="prequent", daemon=True)
        thread.start()
        while thread.is_alive() and not self.session.workers.cancelled:
            thread.join(_POLL_SECONDS)
        thread.join(_GRACE_SECONDS)
        if faults:
            raise faults[0]
        return {name: ended.get(name, CancelledError("The run was cancelled.")) for name in plans}

    def _entered(self, name: str, plan: Plan) -> Entry | Exception:
        session, started = replace(self.session, forecaster=name), time.perf_counter()
        try:
            outcomes, fit = self._backtest(session, plan)
            named: dict[str, Score] = {}
            for metric in self.metrics:
                named |= scores(metric, outcomes)
        except (Exception, SystemExit) as fault:
            error = fault if isinstance(fault, Exception) else PluginError(reason(fault))
            self.journal(Finished(name, time.perf_counter() - started, reason(error)))
            return error
        self.journal.sum_up(name)
        seconds = time.perf_counter() - started
        self.journal(Finished(name, seconds, None))
        return Entry(outcomes, named, fit, seconds)

    def _backtest(self, session: Session, plan: Plan) -> tuple[Outcomes, Trained]:
        panel, cohorts, levels = self.panel, self.cohorts, plan.task.levels
        done, total = itertools.count(1), sum(map(len, cohorts))
        plans = cohort_plans(session, plan, panel, cohorts)

        def calibrate(place: int) -> Calibration:
            training = panel.cut(cohorts[place][0].pooled)
            return Calibration.fit(session, plans[place], training)

        rolled, calibrations = session.workers.both(
            lambda: roll(
                session,
                plans,
                panel,
                cohorts,
                lambda: session.emit(Progress(session.forecaster, next(done), total)),
            ),
            lambda: session.workers.map(calibrate, range(len(cohorts) if levels else 0)),
        )
        outcomes = replace(self.truth, forecast=rolled.forecasts, fallback=rolled.fallback)
        if not levels:
            return outcomes, rolled.example
        widths: Floats = np.empty((len(levels), *outcomes.actual.shape))
        errors = outcomes.error
        for cohort, calibration in zip(cohorts, calibrations, strict=True):
            rows = np.isin(outcomes.series, panel.series_of(cohort[0].origins))
            widths[:, rows] = calibration.widths(panel, rolled.origins[rows], errors[rows], levels)
        if lacking := shortfall(widths, levels):
            session.note(lacking)
        return replace(outcomes, bounds=bounds(rolled.forecasts, widths, levels)), rolled.example
