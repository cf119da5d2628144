"""Prequent's built-in strategies, a module each."""
