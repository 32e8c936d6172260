"""Flags, and the values that users give them."""
