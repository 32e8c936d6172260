"""Searching a Solr collection."""
