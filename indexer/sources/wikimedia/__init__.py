"""Finds a wiki's dump on a mirror, and downloads it."""
