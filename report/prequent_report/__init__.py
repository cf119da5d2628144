"""The HTML report, and its figures for notebooks."""

from prequent_report import figures
from prequent_report.accuracy import by_level
from prequent_report.page import render
from prequent_report.paper import score_table

__all__ = ["by_level", "figures", "render", "score_table"]
