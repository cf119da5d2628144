"""Runs on a table beyond memory: a job loads one partition, and sends back a summary."""
