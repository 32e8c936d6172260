"""Adds to documents what models, users' functions and services make of them."""
