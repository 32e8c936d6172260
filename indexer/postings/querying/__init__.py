"""Answering queries from an inverted index."""
