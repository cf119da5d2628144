"""Fitting one forecaster on one fold, and forecasting with it."""
