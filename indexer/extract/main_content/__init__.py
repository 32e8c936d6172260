"""Tells a page's main content from what surrounds it."""
