"""Bringing the manifest of an earlier format up to the next, with its day's defaults written in."""

from collections.abc import Callable
from typing import Any

Manifest = dict[str, Any]


def _from_1(manifest: Manifest) -> Manifest:
    interval = manifest["calibration"] and {"spec": "symmetric", "state": manifest["calibration"]}
    return manifest | {
        "holds": "forecaster",
        "data": manifest["data"] | {"loader": "table", "missing": []},
        "layout": manifest["layout"]
        | {"calendar_steps": False, "plain_spaces": False, "shown_percent": False},
        "interval": interval,
        "shown": {},
        "forecaster": _state_from_1(manifest["forecaster"]),
    }


def _state_from_1(state: Any) -> Any:
    """Members may lie anywhere in a plugin's state."""
    match state:
        case list():
            return [_state_from_1(each) for each in state]
        case {"dict": content}:
            return {"dict": {key: _state_from_1(each) for key, each in content.items()}}
        case {"member": member}:
            fits = {None: member["shared"]} if member["shared"] else member["own"]
            content = {
                "task": member["baseline"]["task"] | {"range": [None, None], "rounds": False},
                "naive": _fit_from_1(member["baseline"]),
                "fits": [{"series": [name], **_fit_from_1(fit)} for name, fit in fits.items()],
                "unfitted": member["unfitted"],
            }
            return {"member": content}
    return state


def _fit_from_1(fit: Manifest) -> Manifest:
    state = {"transforms": fit["transforms"], "caution": 0}
    if "heads" in fit:
        heads = [[{"dict": output} for output in head] for head in fit["heads"]]
        state |= {"scales": fit["scales"], "heads": heads}
    elif fit["spec"]["decomposer"]:
        state["components"] = [{"dict": {"state": each}} for each in fit["states"]]
    else:
        state["state"] = fit["states"][0]
    return {"spec": fit["spec"], "task": fit["task"], "state": _state_from_1({"dict": state})}


def _from_2(manifest: Manifest) -> Manifest:
    if manifest["holds"] != "forecaster":
        return manifest
    forecaster = _state_from_2(manifest["forecaster"])
    return manifest | {"reconciler": None, "profile": None, "forecaster": forecaster}


def _state_from_2(state: Any) -> Any:
    """A window model had no features, and made no forecast for a series shorter than it reads."""
    match state:
        case list():
            return [_state_from_2(each) for each in state]
        case {"spec": _, "task": _, "state": {"dict": {"heads": _} as content}}:
            return state | {"state": {"dict": content | {"features": [], "grown": None}}}
        case dict():
            return {key: _state_from_2(each) for key, each in state.items()}
    return state


def _from_3(manifest: Manifest) -> Manifest:
    """Only the state of `auto` grew, and its `restore` fills that in."""
    return manifest


MIGRATIONS: dict[int, Callable[[Manifest], Manifest]] = {1: _from_1, 2: _from_2, 3: _from_3}
"""By the format that each starts from."""
