"""Whether a deployed forecaster, and the data that it is fed, are still sound."""

from prequent_verify.monitoring.health import monitor

__all__ = ["monitor"]
