"""Forecasting that cannot see the future by accident. These are the public names."""

from prequent.arrays import Floats, Ints, Mask
from prequent.contracts.context import Context
from prequent.contracts.decomposer import Decomposer
from prequent.contracts.feature import Feature, View
from prequent.contracts.forecast import Forecast, read_off
from prequent.contracts.histories import Flat, Histories, History
from prequent.contracts.interval import Distribution, Interval, Rehearse, usual_rehearsal
from prequent.contracts.loader import Dataset, Frame, Layout, Loader, Period, Request
from prequent.contracts.metric import Answer, Metric, Outcomes, Score
from prequent.contracts.model import (
    Examples,
    HistoryModel,
    Member,
    Model,
    SummingModel,
    WindowModel,
    Windows,
)
from prequent.contracts.observer import Made, Observer
from prequent.contracts.plugin import Plugin, Plugins, Question, State, Task
from prequent.contracts.reader import Reader
from prequent.contracts.recipe import Published, Recipe
from prequent.contracts.reconciler import Hierarchy, Reconciler
from prequent.contracts.strategy import Head, Origins, Strategy
from prequent.contracts.transform import Table, Transform
from prequent.contracts.tuner import Evaluate, Range, Tuner
from prequent.discovery.kinds import KINDS, hookimpl
from prequent.discovery.registry import Registry
from prequent.engine.explanation import Explanation
from prequent.engine.profile import profiled
from prequent.engine.tallies import Partitioned
from prequent.errors import (
    CancelledError,
    IncompleteError,
    InputError,
    Key,
    PluginError,
    PrequentError,
    listing,
    suggest,
    under,
)
from prequent.events import Ended, Epoch, Event, Fallback, Finished, Note, Progress, Started, Trial
from prequent.fitted import Fitted
from prequent.panel import Panel, ranges
from prequent.partitioned.spreading import Spreading
from prequent.result import Result
from prequent.saving.atomic import replacing
from prequent.several import FittedTargets, load, load_result
from prequent.spec.data import Data, DateOrder, Decimal
from prequent.spec.forecaster import Forecaster, Several
from prequent.spec.run import Asked, Backtest, Run
from prequent.spec.schedule import duration
from prequent.spec.section import PluginSpec
from prequent.study import Study, backtest, fit, read
from prequent.tables import stacked
from prequent.target_study import Host

__all__ = [
    "KINDS",
    "Answer",
    "Asked",
    "Backtest",
    "CancelledError",
    "Context",
    "Data",
    "Dataset",
    "DateOrder",
    "Decimal",
    "Decomposer",
    "Distribution",
    "Ended",
    "Epoch",
    "Evaluate",
    "Event",
    "Examples",
    "Explanation",
    "Fallback",
    "Feature",
    "Finished",
    "Fitted",
    "FittedTargets",
    "Flat",
    "Floats",
    "Forecast",
    "Forecaster",
    "Frame",
    "Head",
    "Hierarchy",
    "Histories",
    "History",
    "HistoryModel",
    "Host",
    "IncompleteError",
    "InputError",
    "Interval",
    "Ints",
    "Key",
    "Layout",
    "Loader",
    "Made",
    "Mask",
    "Member",
    "Metric",
    "Model",
    "Note",
    "Observer",
    "Origins",
    "Outcomes",
    "Panel",
    "Partitioned",
    "Period",
    "Plugin",
    "PluginError",
    "PluginSpec",
    "Plugins",
    "PrequentError",
    "Progress",
    "Published",
    "Question",
    "Range",
    "Reader",
    "Recipe",
    "Reconciler",
    "Registry",
    "Rehearse",
    "Request",
    "Result",
    "Run",
    "Score",
    "Several",
    "Spreading",
    "Started",
    "State",
    "Strategy",
    "Study",
    "SummingModel",
    "Table",
    "Task",
    "Transform",
    "Trial",
    "Tuner",
    "View",
    "WindowModel",
    "Windows",
    "backtest",
    "duration",
    "fit",
    "hookimpl",
    "listing",
    "load",
    "load_result",
    "profiled",
    "ranges",
    "read",
    "read_off",
    "replacing",
    "stacked",
    "suggest",
    "under",
    "usual_rehearsal",
]
