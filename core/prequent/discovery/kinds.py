"""The kinds of plugin, and their hooks."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("prequent")

KINDS = {
    "decomposer": "decomposers",
    "strategy": "strategies",
    "model": "models",
    "metric": "metrics",
    "transform": "transforms",
    "feature": "features",
    "tuner": "tuners",
    "interval": "intervals",
    "reconciler": "reconcilers",
    "reader": "readers",
    "loader": "loaders",
    "observer": "observers",
    "recipe": "recipes",
}
"""Each kind and its plural. From these follow the hook `prequent_models`, the entry-point group
`prequent.models`, the scaffold `model.py.in`, the checks, and a section of the reference."""


def plugin_manager() -> pluggy.PluginManager:
    """Each hook hands over plugin classes by name, except `prequent_event`, which observes runs."""
    hooks: Mapping[str, Callable[..., Any]] = {
        **{f"prequent_{plural}": lambda: None for plural in KINDS.values()},
        "prequent_event": lambda event: None,
    }
    manager, mark = pluggy.PluginManager("prequent"), pluggy.HookspecMarker("prequent")
    manager.add_hookspecs(SimpleNamespace(**{name: mark(hook) for name, hook in hooks.items()}))  # type: ignore[arg-type]
    return manager
