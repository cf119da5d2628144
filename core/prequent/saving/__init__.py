"""Fitted forecasters, and the file that holds one."""
