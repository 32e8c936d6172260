"""The local search node."""
