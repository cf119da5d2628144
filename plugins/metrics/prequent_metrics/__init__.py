"""Prequent's built-in metrics, a module each."""
