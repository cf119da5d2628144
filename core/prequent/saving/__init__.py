"""The files that hold a fitted forecaster or a result."""
