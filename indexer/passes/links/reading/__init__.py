"""The links in each kind of record."""
