"""Prequent's built-in recipes, a module each."""
