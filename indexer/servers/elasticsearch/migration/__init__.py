"""Brings an index up to the current format, from its own `_source`."""
