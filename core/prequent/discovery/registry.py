"""One host's plugins."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Mapping
from importlib import metadata
from typing import Any, cast

import pluggy

from prequent.contracts.observer import Observer
from prequent.contracts.plugin import Kind, Plugin
from prequent.discovery.kinds import KINDS, plugin_manager
from prequent.discovery.versions import entry_points, source, versions
from prequent.errors import InputError, PluginError, suggest
from prequent.events import Event
from prequent.lazy import lazy
from prequent.spec.section import PluginSpec, validate

# Every run has its baselines, and the plugins that stand where it names none, whatever
# the host allows.
_ALWAYS_ALLOWED = (
    "naive",
    "seasonal_naive",
    "mimo",
    "mae",
    "accuracy",
    "table",
    "conformal",
    "symmetric",
)
_ONLOOKERS = ("observer", "recipe")
_EXTRAS = {"jax": "jax", "jaxlib": "jax", "flax": "jax", "optax": "jax", "xgboost": "xgboost"}


class Registry:
    """The plugins that runs may name: the installed ones, and those registered in this process.

    An installed plugin is imported when first named. `allow` limits the installed ones to the
    names listed. Registries share nothing, and one can serve several threads.
    """

    def __init__(self, allow: Iterable[str] | None = None) -> None:
        self._allow = None if allow is None else {*allow, *_ALWAYS_ALLOWED}
        self._added: dict[tuple[str, str], type[Plugin]] = {}
        self._loaded: dict[tuple[str, str], type[Plugin]] = {}
        self._listeners: dict[int, tuple[str, Callable[[Event], None]]] = {}
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or one sent to a cluster, has the plugins but not the host's observers."""
        return type(self), (self._allow,), {"_added": dict(self._added)}

    def add(self, name: str, plugin: type[Plugin]) -> None:
        """Offer a plugin class under a name, in place of any installed one of that name."""
        if not _is_plugin(plugin):
            raise PluginError(f"{plugin!r} is not a subclass of one of Prequent's plugin kinds.")
        self._added[plugin.kind, name] = plugin

    def register(self, implementation: object) -> None:
        """Take a module or object with `@hookimpl` methods: plugins, an observer, or both."""
        with self._lock:
            offered, listener = _offered(implementation)
            self._added.update(offered)
            self._listen(implementation, listener)

    def listeners(self) -> list[tuple[str, Callable[[Event], None]]]:
        """By name, the `prequent_event` hooks of what was registered, and of the plugins in use."""
        return list(self._listeners.values())

    def names(self, kind: str) -> list[str]:
        """The names of one kind. Imports nothing."""
        if kind not in KINDS:
            raise InputError(f"There is no kind of plugin called {kind!r}. {suggest(kind, KINDS)}")
        return sorted({name for each, name in (*self._added, *self._entries) if each == kind})

    def packages(self, kind: str, name: str) -> dict[str, str]:
        """The installed packages that offer a plugin, with their versions."""
        entries = [] if (kind, name) in self._added else self._entries.get((kind, name), [])
        return {entry.dist.name: entry.dist.version for entry in entries if entry.dist}

    def versions(self) -> dict[str, str]:
        """The version of Prequent, of each plugin package in use, and of their libraries."""
        with self._lock:
            used = self._loaded.keys() - self._added.keys()
            packages = {entry.dist for key in used for entry in self._entries[key]}
        return versions({"prequent", *(each.name for each in packages if each)})

    def offered(self) -> tuple[str, list[tuple[tuple[str, str], type[Plugin]]]]:
        """What the names stand for: the installed plugins' code, and the classes added.

        Any model may name any of them. Those that cannot change a forecast are left out.
        """
        added = [each for each in [*self._added.items()] if each[0][0] not in _ONLOOKERS]
        return self._installed, sorted(added)

    def load(self, kind: str, name: str) -> type[Plugin]:
        """A plugin's class. Raises `InputError` if it is unknown, claimed twice or broken."""
        key = (kind, name)
        if key in self._added:
            return self._added[key]
        with self._lock:
            if key not in self._loaded:
                self._loaded[key] = self._import(kind, name)
            return self._loaded[key]

    def build(self, kind: type[Kind], spec: PluginSpec | Mapping[str, Any] | str) -> Kind:
        """A plugin with its options checked, from `name` or `{name: ..., option: ...}`."""
        named = validate(PluginSpec, spec)
        return cast(Kind, validate(self.load(kind.kind, named.name), named.options))

    @lazy
    def _entries(self) -> dict[tuple[str, str], list[metadata.EntryPoint]]:
        kinds = {f"prequent.{plural}": kind for kind, plural in KINDS.items()}
        entries: dict[tuple[str, str], list[metadata.EntryPoint]] = {}
        for entry in entry_points():
            if entry.group in kinds and (self._allow is None or entry.name in self._allow):
                entries.setdefault((kinds[entry.group], entry.name), []).append(entry)
        return entries

    @lazy
    def _installed(self) -> str:
        found = sorted(
            f"{key} {each.value} {source(each.module)}"
            for key, entries in self._entries.items()
            for each in entries
            if key[0] not in _ONLOOKERS
        )
        return hashlib.sha256(repr(found).encode()).hexdigest()

    def _import(self, kind: str, name: str) -> type[Plugin]:
        entries = self._entries.get((kind, name))
        if not entries:
            state = "installed" if self._allow is None else "allowed here"
            remedy = suggest(name, self.names(kind))
            raise InputError(f"No {kind} called {name!r} is {state}. {remedy}")
        if len(entries) > 1:
            claims = " and ".join(self.packages(kind, name))
            raise InputError(f"The {kind} {name!r} is claimed by {claims}. Uninstall one of them.")
        try:
            offered, listener = _offered(module := entries[0].load())
        except (Exception, SystemExit) as error:
            missing = error.name if isinstance(error, ModuleNotFoundError) else None
            if extra := _EXTRAS.get((missing or "").partition(".")[0]):
                raise InputError(
                    f"The {kind} {name!r} needs Prequent's `{extra}` extra. "
                    f"Install it from a checkout with: pip install '.[{extra}]'"
                ) from error
            raise self._broken(kind, name, f"{type(error).__name__}: {error}") from error
        if kind == "observer" and listener and (kind, name) not in offered:
            return _observer(lambda event: id(module) in self._listeners or listener(event))
        if (kind, name) not in offered:
            reason = f"{entries[0].value} has no prequent_{KINDS[kind]} hook that returns it"
            raise self._broken(kind, name, reason)
        self._listen(module, listener)
        return offered[kind, name]

    def _listen(self, implementation: object, listener: Callable[[Event], None] | None) -> None:
        if listener:
            name = getattr(implementation, "__name__", type(implementation).__name__)
            self._listeners[id(implementation)] = name, listener

    def _broken(self, kind: str, name: str, reason: str) -> InputError:
        package = ", ".join(self.packages(kind, name))
        return InputError(
            f"The {kind} {name!r} cannot be loaded ({reason}). Repair or reinstall {package}."
        )


def _is_plugin(plugin: object) -> bool:
    return isinstance(plugin, type) and issubclass(plugin, Plugin) and hasattr(plugin, "kind")


def _observer(listener: Callable[[Event], object]) -> type[Observer]:
    class Hooked(Observer):
        """A module's `prequent_event` hook."""

        def observe(self, event: Event) -> None:
            listener(event)

    return Hooked


def _offered(
    implementation: object,
) -> tuple[dict[tuple[str, str], type[Plugin]], Callable[[Event], None] | None]:
    """Call one implementation's hooks in a manager of its own, so a broken one leaves no trace."""
    manager = plugin_manager()
    try:
        manager.register(implementation)
        manager.check_pending()
    except pluggy.PluginValidationError as error:
        raise PluginError(str(error)) from error
    offered = {}
    for kind, plural in KINDS.items():
        for plugins in getattr(manager.hook, f"prequent_{plural}")():
            for name, plugin in plugins.items():
                if not _is_plugin(plugin) or plugin.kind != kind:
                    raise PluginError(f"prequent_{plural} returned {plugin!r}, which is no {kind}")
                if plugin.__abstractmethods__:
                    lacking = ", ".join(sorted(plugin.__abstractmethods__))
                    raise PluginError(f"the {kind} {name!r} does not define {lacking}")
                offered[kind, name] = plugin
    hook = manager.hook.prequent_event
    return offered, (lambda event: hook(event=event)) if hook.get_hookimpls() else None
