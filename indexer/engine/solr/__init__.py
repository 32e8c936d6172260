"""Talking to Solr."""
