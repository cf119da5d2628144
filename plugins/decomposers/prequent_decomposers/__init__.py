"""Prequent's built-in decomposers, a module each."""
