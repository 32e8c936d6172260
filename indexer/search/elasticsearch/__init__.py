"""Searching an index on Elasticsearch or OpenSearch."""
