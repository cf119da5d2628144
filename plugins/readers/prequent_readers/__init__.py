"""Prequent's built-in readers, a module each."""
