"""Sharing work: among threads, among forecasters, and with a cluster."""
