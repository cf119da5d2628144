"""Prequent's built-in interval methods."""
