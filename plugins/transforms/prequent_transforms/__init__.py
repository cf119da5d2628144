"""Prequent's built-in transforms, a module each."""
