"""The plugin contracts as checks: behind `prequent check`, and for a plugin's own tests."""

from prequent_verify.conformance.check import Check
from prequent_verify.conformance.kit import assert_conforms, check_plugin

__all__ = ["Check", "assert_conforms", "check_plugin"]
