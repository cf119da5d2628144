"""Checks on a run and on plugins."""
