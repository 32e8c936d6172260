"""The compiled passes over a page."""
