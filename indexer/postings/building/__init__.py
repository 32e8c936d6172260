"""From documents to an inverted index."""
