"""Forecasting that cannot see the future by accident. These are the public names."""

from prequent.arrays import Floats, Ints, Mask
from prequent.backtesting.explanation import Explanation
from prequent.backtesting.result import Result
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
from prequent.events import Epoch, Event, Fallback, Finished, Note, Progress, Trial
from prequent.saving.atomic import replacing
from prequent.saving.fitted import Fitted, load
from prequent.spec.data import Data
from prequent.spec.forecaster import Forecaster, Several
from prequent.spec.run import Backtest, Run
from prequent.spec.section import PluginSpec
from prequent.study import Host, Study, backtest, fit, read

__all__ = [
    "KINDS",
    "Backtest",
    "CancelledError",
    "Context",
    "Data",
    "Decomposer",
    "Epoch",
    "Evaluate",
    "Event",
    "Examples",
    "Explanation",
    "Fallback",
    "Finished",
    "Fitted",
    "Floats",
    "Forecaster",
    "Head",
    "Histories",
    "History",
    "HistoryModel",
    "Host",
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
    "PluginSpec",
    "PrequentError",
    "Progress",
    "Published",
    "Range",
    "Reader",
    "Recipe",
    "Registry",
    "Result",
    "Run",
    "Score",
    "Several",
    "State",
    "Strategy",
    "Study",
    "Table",
    "Task",
    "Transform",
    "Trial",
    "Tuner",
    "WindowModel",
    "Windows",
    "backtest",
    "fit",
    "hookimpl",
    "listing",
    "load",
    "read",
    "replacing",
    "suggest",
]
