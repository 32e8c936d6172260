"""Finds where a file can be cut, by reading it from its start."""
