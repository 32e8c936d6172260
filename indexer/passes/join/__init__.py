"""Gives each shard the signals of its own pages."""
