"""Turns web archives into a search index."""
