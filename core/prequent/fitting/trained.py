"""A fitted forecaster over many series, in which one failing series does not stop the others."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from prequent.arrays import Floats, Ints
from prequent.contracts.model import Histories
from prequent.data.panel import Panel
from prequent.errors import InputError, PluginError
from prequent.events import Fallback
from prequent.fitting.pipeline import Pipeline
from prequent.fitting.plan import Plan
from prequent.fitting.session import Session
from prequent.windows.histories import LazyHistories

Failure = InputError | PluginError


@dataclass(frozen=True)
class Attempt:
    """Forecasts with NaN where the forecaster had none, and for those series, why."""

    forecasts: Floats
    failures: Mapping[str, Failure]

    @property
    def total_failure(self) -> Failure | None:
        """Why there is not one forecast, if so."""
        nothing = self.failures and np.isnan(self.forecasts[:, 0]).all()
        return self.failures[min(self.failures)] if nothing else None


@dataclass(frozen=True)
class Trained:
    """Implements `Member`."""

    baseline: Pipeline
    shared: Pipeline | None = None
    own: Mapping[str, Pipeline] = field(default_factory=dict)
    unfitted: Mapping[str, Failure] = field(default_factory=dict)

    @property
    def plan(self) -> Plan | None:
        """The plan of the one fit, if there is just one."""
        fits = [self.shared] if self.shared else list(self.own.values())
        return fits[0].plan if len(fits) == 1 else None

    def predict(self, histories: Histories) -> Floats:
        batch = cast(LazyHistories, histories)
        panel, origins = batch.source.panel, batch.origins
        attempt = self.attempt(batch.session, panel, origins)
        # A member may be asked for only the series that are too short for it, which is no fault.
        if isinstance(failure := attempt.total_failure, PluginError):
            raise failure
        return self.completed(batch.session, panel, origins, attempt)

    def attempt(self, session: Session, panel: Panel, origins: Ints) -> Attempt:
        forecasts = np.full((len(origins), max(panel.horizon, 1)), np.nan)
        failures: dict[str, Failure] = {}

        def alone(run: tuple[int, slice]) -> None:
            series, rows = run
            name = panel.names[series]
            pipeline = self.own.get(name, self.shared)
            if pipeline is None:
                failures[name] = self.unfitted.get(name) or InputError(
                    f"Each series has a model of its own, and none was fitted for {name!r}."
                )
                return
            try:
                offsets = origins[rows] - panel.starts[series]
                forecasts[rows] = pipeline.predict(session, panel.only(series), offsets)
            except (InputError, PluginError) as error:
                failures[name] = error

        runs = list(panel.runs(origins))
        if self.shared and len(runs) > 1:
            # After a failure, trying each series alone finds the ones at fault.
            with suppress(InputError, PluginError):
                forecasts, runs = self.shared.predict(session, panel, origins), []
        session.workers.map(alone, runs)
        for series in np.unique(panel.series_of(origins[np.isnan(forecasts[:, 0])])):
            name = panel.names[series]
            if name not in failures:
                needed = cast(Pipeline, self.own.get(name, self.shared)).plan.reads
                failures[name] = InputError(
                    f"The history of {name!r} is shorter than the {needed:,} steps that the "
                    "forecaster reads. Give it more of the past."
                )
        return Attempt(forecasts, failures)

    def completed(self, session: Session, panel: Panel, origins: Ints, attempt: Attempt) -> Floats:
        """The attempt's forecasts, with the baseline's wherever it has none."""
        forecasts, lacking = attempt.forecasts, np.isnan(attempt.forecasts[:, 0])
        for name, failure in sorted(attempt.failures.items()):
            reason = failure.problem if isinstance(failure, InputError) else str(failure)
            session.emit(Fallback(session.forecaster, name, reason))
        if lacking.any():
            forecasts[lacking] = self.baseline.predict(session, panel, origins[lacking])
        return forecasts
