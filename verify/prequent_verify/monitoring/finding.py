"""What one check found in one series."""

from collections.abc import Sequence
from typing import NamedTuple


class Finding(NamedTuple):
    passed: bool
    detail: str


def unchecked(reason: str) -> Finding:
    """A check that cannot be made does not fail."""
    return Finding(True, f"Not checked: {reason}.")


def merged(findings: Sequence[Finding]) -> Finding:
    """Those of a series' columns as one, with only the failures if there are any."""
    told = [each for each in findings if not each.passed] or findings
    return Finding(told[0].passed, " ".join(dict.fromkeys(each.detail for each in told)))
