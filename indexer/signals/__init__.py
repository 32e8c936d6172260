"""Spam ranks, page ranks and anchor texts: their files, and the join."""
