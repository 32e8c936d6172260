"""Which pages match a query, and in what order."""
