"""Captures to documents."""
