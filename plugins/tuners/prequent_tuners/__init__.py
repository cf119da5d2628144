"""Prequent's built-in tuners, a module each."""
