"""The servers that warcdex talks to."""
