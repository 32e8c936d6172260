"""Takedowns on a server: what users type, the search for covered pages, and the whole call."""
