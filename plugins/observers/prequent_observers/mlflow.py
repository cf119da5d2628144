"""Logging runs to MLflow."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

from pydantic import PrivateAttr, model_validator

from prequent import Ended, Event, InputError, Made, Observer, Started, hookimpl
from prequent_observers.redaction import redacted

if TYPE_CHECKING:
    from prequent_observers.tracker import Tracker


class MLflow(Observer):
    """Logs each run's options, scores, report and model to MLflow, as one MLflow run.

    It needs the `mlflow` extra, and follows MLflow's own settings, such as `MLFLOW_TRACKING_URI`
    and `MLFLOW_EXPERIMENT_NAME`.
    """

    _tracker: "Tracker" = PrivateAttr()
    _several: bool = PrivateAttr(default=False)
    _target: str = PrivateAttr(default="")

    @model_validator(mode="after")
    def _installed(self) -> Self:
        if find_spec("mlflow") is None:
            raise InputError(
                "The observer 'mlflow' needs Prequent's `mlflow` extra. "
                "Install it from a checkout with: pip install '.[mlflow]'"
            )
        return self

    def open(self, options: Mapping[str, Any]) -> None:
        # Importing MLflow takes a second and starts its telemetry, which listing plugins must not.
        from prequent_observers.tracker import Tracker

        self._several = not isinstance(options["data"]["target"], str)
        self._tracker = Tracker()
        self._tracker.log_options(redacted(options))

    def observe(self, event: Event) -> None:
        if isinstance(event, Started):
            self._target = event.options["data"]["target"]
        elif isinstance(event, Ended) and event.scores is not None:
            overall = event.scores[event.scores["step"] == "all"]
            rows = overall[["forecaster", "metric", "value"]].itertuples(index=False)
            self._tracker.log_scores(
                {self._of(self._target, *name): value for *name, value in rows}
            )

    def close(self, made: Made) -> None:
        tags: dict[tuple[str, ...], str] = {("error",): redacted(made.error)} if made.error else {}
        for target, result in made.result.by_target.items() if made.result else ():
            tags[self._of(target, "best")] = result.best
            tags[self._of(target, "data_hash")] = result.data_hash
        for target, fitted in made.fitted.by_target.items() if made.fitted else ():
            tags[self._of(target, "fitted")] = fitted.name
        with self._tracker.ending(_status(made)), TemporaryDirectory() as folder:
            self._tracker.log_tags(tags)
            if made.fitted:
                made.fitted.save(model := Path(folder, "model.prequent"))
                self._tracker.log_file(model)
            if report := made.files.get("report.html") or _drawn(made, Path(folder)):
                self._tracker.log_file(report)

    def _of(self, target: str, *name: str) -> tuple[str, ...]:
        return (target, *name) if self._several else name


def _status(made: Made) -> str:
    return "KILLED" if made.cancelled else "FAILED" if made.error else "FINISHED"


def _drawn(made: Made, folder: Path) -> Path | None:
    """The report for a host that wrote none. Whoever cancels does not want to wait for it."""
    if made.cancelled or not made.result:
        return None
    from prequent_report import render

    (report := folder / "report.html").write_text(render(made.result), encoding="utf-8")
    return report


@hookimpl
def prequent_observers() -> dict[str, type[MLflow]]:
    return {"mlflow": MLflow}
