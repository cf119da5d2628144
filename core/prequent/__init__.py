"""Forecasting that cannot see the future by accident. These are the public names."""

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.context import Context, Member
from prequent.contracts.decomposer import Decomposer
from prequent.contracts.metric import Metric, Outcomes, Score
from prequent.contracts.model import (
    Examples,
    Histories,
    History,
    HistoryModel,
    Model,
    WindowModel,
    Windows,
)
from prequent.contracts.plugin import Plugin, State, Task
from prequent.contracts.reader import Reader
from prequent.contracts.recipe import Published, Recipe
from prequent.contracts.strategy import Head, Origins, Strategy
from prequent.contracts.transform import Table, Transform
from prequent.contracts.tuner import Evaluate, Range, Tuner
from prequent.discovery.hooks import KINDS, hookimpl
from prequent.discovery.registry import Registry
from prequent.errors import (
    CancelledError,
    IncompleteError,
    InputError,
    PluginError,
    PrequentError,
    listing,
    suggest,
)
from prequent.events import Epoch, Event, Finished, Note, Progress, Trial

__all__ = [
    "KINDS",
    "CancelledError",
    "Context",
    "Decomposer",
    "Epoch",
    "Evaluate",
    "Event",
    "Examples",
    "Finished",
    "Floats",
    "Head",
    "Histories",
    "History",
    "HistoryModel",
    "IncompleteError",
    "InputError",
    "Ints",
    "Mask",
    "Member",
    "Metric",
    "Model",
    "Note",
    "Origins",
    "Outcomes",
    "Plugin",
    "PluginError",
    "PrequentError",
    "Progress",
    "Published",
    "Range",
    "Reader",
    "Recipe",
    "Registry",
    "Score",
    "State",
    "Strategy",
    "Table",
    "Task",
    "Transform",
    "Trial",
    "Tuner",
    "WindowModel",
    "Windows",
    "hookimpl",
    "listing",
    "suggest",
]
