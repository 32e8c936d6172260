"""Office documents, which anydoc reads in a process of its own."""
