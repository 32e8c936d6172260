"""The files of an inverted index."""
