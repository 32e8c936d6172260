"""Talking to Elasticsearch and OpenSearch."""
