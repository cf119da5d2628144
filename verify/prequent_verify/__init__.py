"""Checks on a run: significance, the verdict, the look-ahead audit and monitoring."""

from prequent_verify.auditing import Audit, audit
from prequent_verify.direction import pesaran_timmermann
from prequent_verify.monitoring import monitor
from prequent_verify.published import beside_published
from prequent_verify.significance import compare, diebold_mariano
from prequent_verify.verdict import Verdict, fallback_share, judge

__all__ = [
    "Audit",
    "Verdict",
    "audit",
    "beside_published",
    "compare",
    "diebold_mariano",
    "fallback_share",
    "judge",
    "monitor",
    "pesaran_timmermann",
]
