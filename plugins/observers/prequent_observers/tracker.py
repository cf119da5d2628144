"""One MLflow run, on a tracker that may refuse a name, or never answer."""

import json
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import mlflow
from mlflow.entities import Metric, Param, RunTag
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID
from mlflow.utils.validation import (
    MAX_ENTITY_KEY_LENGTH,
    MAX_PARAM_VAL_LENGTH,
    MAX_PARAMS_TAGS_PER_BATCH,
)

from prequent import PluginError
from prequent_observers.redaction import redacted

PATIENCE = 5
"""Seconds to wait for an answer. Left to itself, MLflow tries again for minutes."""
_SET_UP = 60
"""Seconds for opening a local database. MLflow may be making its tables, and must not be left."""
_BYTES_A_SECOND = 2**20
_DEFAULT_EXPERIMENT = "0"

Name = tuple[str, ...]
Answer = TypeVar("Answer")


class Tracker:
    """Uses a client of its own, so the host's active run stays active. It becomes the parent."""

    def __init__(self) -> None:
        self._uri, self._silent = mlflow.get_tracking_uri(), False
        self._patience = float(os.getenv("MLFLOW_HTTP_REQUEST_TIMEOUT", PATIENCE))
        self._keys: dict[str, dict[str, Name]] = {}
        local = self._uri.startswith("sqlite:")
        self._client = self._ask(partial(mlflow.MlflowClient, self._uri), _SET_UP * local)
        active = mlflow.active_run()
        parent = active.info.run_id if active else os.getenv("MLFLOW_RUN_ID")
        # Asked first, so that a request which is given up cannot later start a run that never ends.
        experiment = self._ask(partial(self._experiment, parent))
        tags = {MLFLOW_PARENT_RUN_ID: parent} if parent else {}
        self._run = self._ask(partial(self._client.create_run, experiment, tags=tags)).info.run_id

    def log_options(self, options: Mapping[str, Any]) -> None:
        named = _flattened(options)
        self._log("params", [Param(self._key("params", name), _cut(text)) for name, text in named])

    def log_scores(self, scores: Mapping[Name, float]) -> None:
        now, named = int(time.time() * 1000), scores.items()
        self._log(
            "metrics", [Metric(self._key("metrics", name), value, now, 0) for name, value in named]
        )

    def log_tags(self, tags: Mapping[Name, str]) -> None:
        self._log(
            "tags", [RunTag(self._key("tags", name), _cut(text)) for name, text in tags.items()]
        )

    def log_file(self, path: Path) -> None:
        upload = partial(self._client.log_artifact, self._run, str(path))
        self._ask(upload, path.stat().st_size / _BYTES_A_SECOND)

    @contextmanager
    def ending(self, status: str) -> Iterator[None]:
        """End the run afterwards: as failed, if not all could be logged."""
        with self._or_failed():
            yield
        self._ask(partial(self._client.set_terminated, self._run, status))

    @contextmanager
    def _or_failed(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            with suppress(PluginError):
                self._ask(partial(self._client.set_terminated, self._run, "FAILED"))
            raise

    def _experiment(self, parent: str | None) -> str:
        """`mlflow.set_experiment` sets the id, and so comes before the name."""
        client, name = self._client, os.getenv("MLFLOW_EXPERIMENT_NAME")
        if parent:
            return str(client.get_run(parent).info.experiment_id)
        if (number := os.getenv("MLFLOW_EXPERIMENT_ID")) or not name:
            return str(client.get_experiment(number or _DEFAULT_EXPERIMENT).experiment_id)
        if not (found := client.get_experiment_by_name(name)):
            try:
                return client.create_experiment(name)
            except mlflow.MlflowException:
                # Runs that start together all find it missing, and only one can make it.
                if not (found := client.get_experiment_by_name(name)):
                    raise
        return str(found.experiment_id)

    def _log(self, kind: str, entries: Sequence[Any]) -> None:
        with self._or_failed():
            for first in range(0, len(entries), MAX_PARAMS_TAGS_PER_BATCH):
                batch = {kind: entries[first : first + MAX_PARAMS_TAGS_PER_BATCH]}
                self._ask(partial(self._client.log_batch, self._run, **batch, synchronous=True))

    def _key(self, kind: str, name: Name) -> str:
        """A key that MLflow takes, and that no other name has."""
        words = (re.sub(r"[^\w.-]+", "_", each).strip("_.") or "_" for each in name)
        key = wanted = ("." if kind == "params" else "/").join(words)[: MAX_ENTITY_KEY_LENGTH - 10]
        taken, count = self._keys.setdefault(kind, {}), 1
        while taken.setdefault(key := key.rstrip("/."), name) != name:
            key = f"{wanted}-{(count := count + 1)}"
        return key

    def _ask(self, request: Callable[[], Answer], longer: float = 0) -> Answer:
        """The thread is a daemon, so one that is left waiting does not hold up the exit."""
        answer: Future[Answer] = Future()

        def work() -> None:
            try:
                answer.set_result(request())
            except Exception as error:
                answer.set_exception(error)

        if not self._silent:
            threading.Thread(target=work, name="mlflow", daemon=True).start()
            self._silent = not wait([answer], self._patience + longer).done
        if self._silent:
            raise PluginError(
                f"The tracker at {redacted(self._uri)} gave no answer in "
                f"{self._patience + longer:.0f} s. Check MLFLOW_TRACKING_URI, or set "
                "MLFLOW_HTTP_REQUEST_TIMEOUT to wait longer."
            )
        if error := answer.exception():
            # MLflow quotes its address whole, and the note goes into the report.
            raise PluginError(redacted(f"{type(error).__name__}: {error}"))
        return answer.result()


def _flattened(value: Any, name: Name = ()) -> Iterator[tuple[Name, str]]:
    if isinstance(value, Mapping):
        for key, each in value.items():
            yield from _flattened(each, (*name, key))
    elif value is not None:
        yield name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _cut(text: str) -> str:
    return text if len(text) <= MAX_PARAM_VAL_LENGTH else f"{text[: MAX_PARAM_VAL_LENGTH - 3]}..."
