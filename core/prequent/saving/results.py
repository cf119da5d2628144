"""The fields of a backtest's result, in a file."""

import copy
from dataclasses import asdict, fields, replace
from typing import Any

import pandas as pd

from prequent.contracts.metric import Metric, Outcomes, Score
from prequent.contracts.plugin import Plugins
from prequent.contracts.recipe import Recipe
from prequent.discovery.part import Part
from prequent.discovery.registry import Registry
from prequent.engine.backtest import Tried
from prequent.engine.distribution import reported
from prequent.engine.explanation import Explanation
from prequent.engine.scoring import truth
from prequent.engine.tallies import Counted, Partitioned, Tally
from prequent.events import Epoch, Fallback, Note, Trial
from prequent.panel import Panel
from prequent.saving import archive
from prequent.saving.states import Codec, read_task
from prequent.spec.run import Run

_EVENTS = {"notes": Note, "fallbacks": Fallback, "epochs": Epoch, "trials": Trial}
_PLAIN = ("id", "failures", "seconds", "yardsticks", "_origins")


def write(place: archive.Place, result: dict[str, Any]) -> None:
    panel = {each.name: getattr(result["_panel"], each.name) for each in fields(Panel)}
    content = {
        **{key: result[key] for key in _PLAIN},
        **{key: [vars(each) for each in result[key]] for key in _EVENTS},
        **{
            key: result[key].model_dump(mode="json", exclude_unset=True)
            for key in ("run", "resolved")
        },
        "task": asdict(result["task"]),
        "panel": panel
        | {"times": _index(panel["times"]), "indicators": sorted(panel["indicators"])},
        "outcomes": {name: _outcomes(each) for name, each in result["outcomes"].items()},
        "scores": {name: _scores(named) for name, named in result["_scores"].items()},
        "repeats": {
            name: [[_outcomes(o), _scores(scores), _tally(t)] for o, scores, t in repeats]
            for name, repeats in result["_repeats"].items()
        },
        "partitioned": result["partitioned"] and vars(result["partitioned"]),
        "tallies": {name: _tally(each) for name, each in result["_tallies"].items()},
        "explanations": {
            name: [each.series, *map(_frame, (each.cleaning, each.components, each.contributions))]
            for name, each in copy.copy(result["_explanations"]).items()
        },
    }
    codec = Codec(Registry())
    archive.write(place, "result", {"result": codec.encode(content)}, codec)


def read(place: archive.Place, registry: Plugins) -> dict[str, Any]:
    with archive.reading(place, "result", registry) as (manifest, codec):
        saved = codec.decode(manifest["result"])
        run, resolved, task = (
            Run(**saved["run"]),
            Run(**saved["resolved"]),
            read_task(saved["task"]),
        )
        parts: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in saved["panel"].items()
        }
        parts |= {
            "times": _read_index(parts["times"]),
            "indicators": frozenset(parts["indicators"]),
        }
        panel = Panel(**parts)
        actual = truth(panel, saved["_origins"], task)

        def outcomes(point: Any, fallback: Any, *rest: Any) -> Outcomes:
            return reported(replace(actual, forecast=point, fallback=fallback), task, *rest)

        return {
            **{key: saved[key] for key in _PLAIN},
            **{key: [kind(**each) for each in saved[key]] for key, kind in _EVENTS.items()},
            "run": run,
            "resolved": resolved,
            "task": task,
            "recipe": registry.build(Recipe, run.recipe) if run.recipe else None,
            "outcomes": {name: outcomes(*each) for name, each in saved["outcomes"].items()},
            "_panel": panel,
            "_metrics": [Part.build(registry, Metric, each) for each in resolved.metrics],
            "_scores": {name: _read_scores(named) for name, named in saved["scores"].items()},
            "_repeats": {
                name: [
                    Tried(outcomes(*o), _read_scores(s), *map(_read_tally, t))
                    for o, s, *t in repeats
                ]
                for name, repeats in saved.get("repeats", {}).items()
            },
            "partitioned": (whole := saved.get("partitioned")) and Partitioned(**whole),
            "_tallies": {name: _read_tally(t) for name, t in saved.get("tallies", {}).items()},
            "_explanations": {
                name: Explanation(series, *map(_read_frame, frames))
                for name, (series, *frames) in saved["explanations"].items()
            },
        }


def _outcomes(outcomes: Outcomes) -> list[Any]:
    answers = [[each.forecast, *each.quantiles.values()] for each in outcomes.answers.values()]
    spread = [list(outcomes.quantiles.values()), answers, outcomes.probability]
    return [outcomes.forecast, outcomes.fallback, *spread]


def _tally(tally: Tally | None) -> Any:
    """Without its files, which are not kept with the result."""
    return tally and [tally.losses, tally.counts, list(tally.counted)]


def _read_tally(saved: Any) -> Any:
    return saved and Tally(saved[0], saved[1], Counted(*saved[2]), {})


def _scores(named: dict[str, Score]) -> dict[str, Any]:
    return {label: vars(score) for label, score in named.items()}


def _read_scores(saved: dict[str, Any]) -> dict[str, Score]:
    return {label: Score(**score) for label, score in saved.items()}


def _index(index: "pd.Index[Any]") -> list[Any]:
    if isinstance(index, pd.DatetimeIndex):
        return [index.to_numpy("datetime64[us]").view("int64"), str(index.tz or "")]
    return [index.to_numpy() if index.dtype.kind in "if" else list(index), None]


def _read_index(saved: Any) -> Any:
    values, zone = saved
    if zone is None:
        return pd.Index(values)
    dates = pd.DatetimeIndex(values.view("datetime64[us]"))
    return dates.tz_localize("UTC").tz_convert(zone) if zone else dates


def _frame(table: "pd.DataFrame | pd.Series[float] | None") -> Any:
    if isinstance(table, pd.DataFrame):
        return [_index(table.index), {name: each.to_numpy() for name, each in table.items()}]
    return None if table is None else [_index(table.index), table.to_numpy()]


def _read_frame(saved: Any) -> Any:
    kind = saved and (pd.DataFrame if isinstance(saved[1], dict) else pd.Series)
    return kind and kind(saved[1], _read_index(saved[0]))
