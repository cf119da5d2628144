"""Prequent's built-in models, a module each."""
